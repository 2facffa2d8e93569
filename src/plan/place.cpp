#include "plan/place.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/text.h"
#include "graph/text.h"
#include "plan/islands.h"
#include "plan/passes.h"

namespace framelane::planner {
namespace {

constexpr double kCudaStartMicroseconds = 600'000;

void settle(Node& node, DeviceKind device, std::string why) {
  node.device = device;
  node.why_placed = std::move(why);
}

void settle(Draft& draft, const Island& island, DeviceKind device, const std::string& why) {
  for (const size_t index : island.nodes) settle(draft.nodes[index], device, why);
}

std::string duration(double microseconds) {
  if (microseconds < 1e3) return fmt::format("{:.0f} µs", microseconds);
  if (microseconds < 1e4) return fmt::format("{:.1f} ms", microseconds / 1e3);
  if (microseconds < 1e6) return fmt::format("{:.0f} ms", microseconds / 1e3);
  return fmt::format("{:.1f} s", microseconds / 1e6);
}

bool is_gpu_copy(const Node& node) {
  return node.schema().role == Role::Transfer && node.schema().runs_on(DeviceKind::Cuda);
}

Diagnostic cannot_run(const Node& node, DeviceKind device, const std::string& why,
                      std::string fix) {
  return {Severity::Error, "E103", node.location,
          fmt::format("{} ({}) cannot run on the {}: {}", quote(node.module.id), node.schema().name,
                      device == DeviceKind::Cpu ? "CPU" : "GPU", why),
          std::move(fix)};
}

/// Reports a module that is pinned to a device it has no implementation for.
bool check_pinned(const Node& node, Diagnostics& issues) {
  if (!node.pinned || node.schema().runs_on(*node.pinned)) return true;
  issues.push_back(cannot_run(node, *node.pinned, "it has no implementation there",
                              "Remove its 'device' setting."));
  return false;
}

void keep_pins_on_host(Node& node) {
  const bool all = is_gpu_copy(node);
  for (auto* pins : {&node.pins.inputs, &node.pins.outputs}) {
    for (Pin& pin : *pins) {
      if (all || pin.memory == PinMemory::CudaDevice || pin.memory == PinMemory::HostPinned) {
        pin.memory = PinMemory::Host;
      }
    }
  }
}

void place_without_gpu(Node& node, const std::string& why, Diagnostics& issues) {
  const auto warn = [&](const char* what) {
    issues.push_back({Severity::Warning, "W310", node.location,
                      fmt::format("{} {}, because {}", quote(node.module.id), what, why),
                      "Nothing is needed, unless the pipeline must run on a GPU."});
  };
  keep_pins_on_host(node);
  if (is_gpu_copy(node)) {
    warn("copies nothing and passes its frames on");
    settle(node, DeviceKind::Cpu, "passes frames on uncopied, because " + why);
  } else if (!node.schema().runs_on(DeviceKind::Cpu)) {
    issues.push_back(cannot_run(node, DeviceKind::Cpu, "it needs a GPU, and " + why,
                                "Run the pipeline with a GPU, or remove this module."));
  } else if (node.pinned == DeviceKind::Cuda) {
    warn("is pinned to CUDA but runs on the CPU");
    settle(node, DeviceKind::Cpu, "pinned to CUDA, but " + why);
  } else if (node.pinned) {
    settle(node, DeviceKind::Cpu, "pinned to the CPU");
  } else {
    settle(node, DeviceKind::Cpu,
           node.schema().runs_on(DeviceKind::Cuda) ? why : "runs only on the CPU");
  }
}

/// Places a node that has no choice, and says whether it did.
bool place_if_bound(Node& node, Diagnostics& issues) {
  const ModuleSchema& schema = node.schema();
  if (node.pinned == DeviceKind::Cpu) {
    if (is_gpu_copy(node)) keep_pins_on_host(node);
    settle(node, DeviceKind::Cpu, "pinned to the CPU");
    return true;
  }
  if (!schema.runs_on(DeviceKind::Cuda)) {
    settle(node, DeviceKind::Cpu, "runs only on the CPU");
    return true;
  }
  const std::string objection = objection_to_cuda(node);
  if (is_gpu_copy(node)) {
    settle(node, DeviceKind::Cuda, "a copy that the pipeline asks for");
  } else if (node.pinned || !schema.runs_on(DeviceKind::Cpu)) {
    if (!objection.empty() && !schema.falls_back_to_cpu) {
      issues.push_back(cannot_run(node, DeviceKind::Cuda, objection,
                                  "Change its properties, or remove its 'device' setting."));
    }
    settle(node, DeviceKind::Cuda, node.pinned ? "pinned to CUDA" : "runs only on the GPU");
  } else if (!objection.empty()) {
    settle(node, DeviceKind::Cpu, objection);
  } else {
    return false;
  }
  return true;
}

/// A sink that takes its frames in any memory, on either device.
bool can_follow_input(const Node& node) {
  return node.pins.outputs.empty() && node.pins.inputs.size() == 1 && node.inputs[0] &&
         node.pins.inputs[0].memory == PinMemory::Any && node.schema().runs_on(DeviceKind::Cpu) &&
         node.schema().runs_on(DeviceKind::Cuda);
}

/// No frame crosses the bus for such a sink, nor for a conversion that serves only such sinks. With
/// pins that take any memory, they weigh on nobody else's place.
void mark_followers(Draft& draft, bool has_gpu) {
  const auto consumers = consumers_of(draft.nodes);
  const auto follows = [&](size_t index) { return draft.nodes[index].follows_input; };
  for (size_t index = draft.nodes.size(); index-- > 0;) {
    Node& node = draft.nodes[index];
    if (can_follow_input(node)) {
      node.follows_input = has_gpu && !node.pinned;
      if (!node.follows_input) node.pins.inputs[0].memory = PinMemory::OfDevice;
    } else if (node.module.inserted && node.schema().role == Role::Converter &&
               node.schema().runs_on(DeviceKind::Cuda) && !consumers[index].empty() &&
               std::ranges::all_of(consumers[index], follows)) {
      node.follows_input = true;
      node.pins.inputs[0].memory = node.pins.outputs[0].memory = PinMemory::Any;
    }
  }
}

void place_on_request(Draft& draft, const Island& island) {
  const bool all_inserted = std::ranges::all_of(
      island.nodes, [&](size_t index) { return draft.nodes[index].module.inserted; });
  if (all_inserted && island.borders_pinned_host && !island.borders_gpu) {
    settle(draft, island, DeviceKind::Cpu, "the pipeline keeps the pixels beside it on the CPU");
  } else {
    settle(draft, island, DeviceKind::Cuda, "the GPU was asked for");
  }
}

std::string compare_times(const Island& island) {
  const std::string subject = island.nodes.size() == 1
                                  ? "it takes"
                                  : fmt::format("its group of {} takes", island.nodes.size());
  return fmt::format("{} about {} a frame on the GPU and {} on {}, copies included", subject,
                     duration(island.cuda_time), duration(island.cpu_time),
                     count_of(island.threads, "CPU thread"));
}

/// The microseconds that the GPU saves over the whole run; zero if it is slower.
double saving(const Island& island) {
  if (island.cuda_time >= island.cpu_time) return 0;
  if (!island.frame_count) return std::numeric_limits<double>::infinity();
  return (island.cpu_time - island.cuda_time) * static_cast<double>(*island.frame_count);
}

/// What starting CUDA, and the slowest to start of the libraries that gain from it, would take.
double start_time(const Draft& draft, const std::vector<Island>& islands) {
  double libraries = 0;
  for (const Island& island : islands) {
    if (saving(island) == 0) continue;
    for (const size_t index : island.nodes) {
      libraries = std::max(libraries, draft.nodes[index].schema().cost.cuda_start);
    }
  }
  return kCudaStartMicroseconds + libraries;
}

std::string weigh_start(const Island& island, double total_saving, double start_cost) {
  const std::string start = "the " + duration(start_cost) + " that CUDA takes to start";
  if (total_saving == std::numeric_limits<double>::infinity()) {
    return "a run with no known end repays " + start;
  }
  return fmt::format("over {} the GPU {} {} in all, {} than {}",
                     count_of(island.frame_count.value_or(0), "frame"),
                     total_saving > start_cost ? "saves" : "would save", duration(total_saving),
                     total_saving > start_cost ? "more" : "less", start);
}

void place_by_cost(Draft& draft, const std::vector<Island>& islands) {
  const bool started = std::ranges::any_of(
      draft.nodes, [](const Node& node) { return node.device == DeviceKind::Cuda; });
  const double start_cost = start_time(draft, islands);
  double total_saving = 0;
  for (const Island& island : islands) total_saving += saving(island);

  for (const Island& island : islands) {
    if (island.borders_gpu && !island.borders_host) {
      settle(draft, island, DeviceKind::Cuda, "the steps around it keep their pixels on the GPU");
    } else if (island.cuda_time >= island.cpu_time) {
      settle(draft, island, DeviceKind::Cpu, compare_times(island));
    } else if (started) {
      settle(draft, island, DeviceKind::Cuda, compare_times(island) + "; CUDA starts anyway");
    } else if (total_saving > start_cost) {
      settle(draft, island, DeviceKind::Cuda,
             compare_times(island) + "; " + weigh_start(island, total_saving, start_cost));
    } else {
      settle(draft, island, DeviceKind::Cpu, weigh_start(island, total_saving, start_cost));
    }
  }
}

/// Empty when a GPU may be used.
std::string why_no_gpu(const PlanOptions& options) {
  if (options.device == DeviceChoice::Cpu) return "the CPU was asked for";
  if (options.device == DeviceChoice::Cuda || options.no_gpu_reason.empty()) return {};
  return "no GPU can be used (" + options.no_gpu_reason + ")";
}

}  // namespace

std::string objection_to_cuda(const Node& node) {
  const auto& objection = node.schema().cuda_objection;
  return objection ? objection(node.module.properties, node.arriving) : "";
}

Draft place(Draft draft, const PlanOptions& options) {
  const std::string no_gpu = why_no_gpu(options);
  std::vector<bool> flexible(draft.nodes.size());
  mark_followers(draft, no_gpu.empty());
  for (size_t index = 0; index < draft.nodes.size(); ++index) {
    Node& node = draft.nodes[index];
    if (node.follows_input || !check_pinned(node, draft.issues)) continue;
    if (no_gpu.empty()) {
      flexible[index] = !place_if_bound(node, draft.issues);
    } else {
      place_without_gpu(node, no_gpu, draft.issues);
    }
  }
  std::vector<Island> islands;
  for (Island& island : find_islands(draft, flexible, options.threads)) {
    if (island.borders_dmabuf) {
      settle(draft, island, DeviceKind::Cpu, "the DMABUF frames beside it cannot reach the GPU");
    } else {
      islands.push_back(std::move(island));
    }
  }
  if (options.device == DeviceChoice::Cuda) {
    for (const Island& island : islands) place_on_request(draft, island);
  } else {
    place_by_cost(draft, islands);
  }
  return draft;
}

}  // namespace framelane::planner
