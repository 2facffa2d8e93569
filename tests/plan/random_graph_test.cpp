#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "plan/made_up_modules.h"

namespace framelane::testing {
namespace {

/// A graph of pictures that can always be planned when there is a GPU.
Graph random_graph(std::mt19937& random, bool has_gpu) {
  const auto pick = [&](const std::vector<std::string>& list) {
    return list[random() % list.size()];
  };
  Graph graph;
  std::vector<std::string> producers;
  const auto add = [&](const std::string& line, int inputs) {
    GraphModule module = parse_line_pipeline(line).modules.at(0);
    module.id = "m" + std::to_string(graph.modules.size());
    for (int i = 0; i < inputs; ++i) graph.connections.push_back({pick(producers), "", module.id});
    graph.modules.push_back(module);
    return module.id;
  };
  for (auto count = 1 + random() % 2; count > 0; --count) {
    producers.push_back(
        add(pick({"Camera", "Sensor", "Files", "Files count=90000", "Files codec=png"}), 0));
  }
  for (auto count = random() % 10; count > 0; --count) {
    const std::string line =
        pick({"Scale by=2", "Soften", "Tint", "Threshold", "Soften device=cpu", "Tint device=cuda",
              "CpuFilter", has_gpu ? "GpuFilter" : "Thumbnail", "Valve", "Merge",
              "CudaMemCopy kind=HostToDevice", "CudaMemCopy kind=DeviceToHost"});
    producers.push_back(add(line, line == "Merge" ? 2 : 1));
  }
  for (auto count = 1 + random() % 3; count > 0; --count) {
    add(pick({"Save", "Save codec=png", "Show", "Count"}), 1);
  }
  std::shuffle(graph.modules.begin(), graph.modules.end(), random);
  return graph;
}

bool can_read(const PlanStep& step, const Pin& pin, MemoryType memory) {
  // A copy passes on what is already where it would put it.
  if (pin.memory == PinMemory::Any || (step.type == "CudaMemCopy" && !step.inserted)) return true;
  const bool wants_device = pin.memory == PinMemory::CudaDevice ||
                            (pin.memory == PinMemory::OfDevice && step.device == DeviceKind::Cuda);
  return wants_device ? memory == MemoryType::CudaDevice : is_host_readable(memory);
}

void check_edges(const Plan& plan) {
  std::set<std::pair<size_t, int>> fed;
  std::set<std::tuple<size_t, int, std::string>> insertions;
  for (const PlanEdge& edge : plan.edges) {
    const PlanStep& consumer = plan.steps.at(edge.to);
    const Pin& pin = consumer.pins.inputs.at(edge.to_pin);
    EXPECT_LT(edge.from, edge.to);
    EXPECT_TRUE(fed.emplace(edge.to, edge.to_pin).second) << consumer.id;
    EXPECT_TRUE(!edge.kinds.empty() && pin.kinds.contains_all(edge.kinds)) << consumer.id;
    EXPECT_TRUE(can_read(consumer, pin, edge.memory)) << consumer.id;
    if (consumer.inserted && (consumer.type == "CudaMemCopy" || consumer.type == "Unpack")) {
      EXPECT_TRUE(insertions.emplace(edge.from, edge.from_pin, consumer.type).second);
    }
  }
  size_t inputs = 0;
  for (const PlanStep& one : plan.steps) inputs += one.pins.inputs.size();
  EXPECT_EQ(fed.size(), inputs);
}

void check_steps(const Graph& graph, const Plan& plan, bool has_gpu) {
  std::map<std::string, DeviceKind> devices;
  for (const PlanStep& one : plan.steps) {
    EXPECT_NE(one.reason, "") << one.id;
    for (const PlanModule& module : one.modules) {
      EXPECT_TRUE(module.schema->runs_on(one.device)) << module.id;
      EXPECT_TRUE(devices.emplace(module.id, one.device).second) << module.id;
    }
  }
  for (const GraphModule& module : graph.modules) {
    if (module.type == "Thumbnail") continue;
    ASSERT_TRUE(devices.contains(module.id)) << module.id;
    EXPECT_TRUE(!has_gpu || !module.device || devices[module.id] == module.device) << module.id;
  }
  EXPECT_TRUE(has_gpu || !plan.uses_cuda());
}

TEST(RandomGraphs, EveryInputGetsWhatItTakesWhateverTheOrderOfConnections) {
  const PlanOptions choices[] = {kAuto, kOnCuda, kOnCpu};
  for (unsigned seed = 0; seed < 900 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const PlanOptions& options = choices[seed % 3];
    const bool has_gpu = options.device != DeviceChoice::Cpu;
    Graph graph = random_graph(random, has_gpu);
    const Plan plan = make_plan(graph, made_up_registry(), options);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + plan_to_diagram(plan));
    ASSERT_TRUE(plan.is_valid()) << outline(plan);
    check_edges(plan);
    check_steps(graph, plan, has_gpu);

    std::shuffle(graph.connections.begin(), graph.connections.end(), random);
    EXPECT_EQ(plan_to_json(make_plan(graph, made_up_registry(), options)), plan_to_json(plan));
  }
}

TEST(RandomGraphs, ArbitraryWiringGivesAPlanOrAnError) {
  const std::vector<std::string> types = made_up_registry().names();
  const std::string pins[] = {"", "", "", "", "input", "right", "odd"};
  std::mt19937 random(1);
  int valid = 0;
  for (int round = 0; round < 4000 && !HasFailure(); ++round) {
    Graph graph;
    const auto size = 1 + random() % 4;
    for (size_t i = 0; i < size; ++i) {
      graph.modules.push_back({std::to_string(i), types[random() % types.size()]});
      if (i == 0 && round % 2 == 0) continue;
      graph.connections.push_back({std::to_string(random() % (i + round % 2)), pins[random() % 7],
                                   std::to_string(i), pins[random() % 7]});
    }
    const Plan plan = make_plan(graph, made_up_registry(), round % 4 < 2 ? kAuto : kOnCuda);
    EXPECT_EQ(plan.steps.empty(), !plan.is_valid());
    if (!plan.is_valid()) continue;
    ++valid;
    for (const PlanEdge& edge : plan.edges) EXPECT_LT(edge.from, edge.to);
  }
  EXPECT_GT(valid, 50);
}

}  // namespace
}  // namespace framelane::testing
