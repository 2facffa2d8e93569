#include "run/network.h"

#include <algorithm>

#include "framelane/manifest.h"

namespace framelane::run {
namespace {

/// Items that a cheap or fall-back node takes at a time, and that the queue before it holds.
constexpr size_t kSweep = 64;
constexpr size_t kSmallestQueue = 4;
/// Enough to keep the device busy while the host prepares the next call.
constexpr int kDefaultDeviceDepth = 4;

bool is_plain_cpu_work(const Stage& stage) {
  const StepTraits& traits = stage.traits;
  return traits.kind == StepKind::Stateless && !traits.cheap && traits.max_batch == 1 &&
         traits.max_concurrency == 0 && !stage.on_device && !stage.is_fallback;
}

/// Whether `stage` can run at the end of `node`'s tasks without breaking a promise or costing
/// parallelism. Plain CPU stages share a task so that a frame stays in one core's cache.
bool can_inline(const Node& node, const Stage& stage) {
  if (stage.zips || stage.on_device || stage.is_fallback) return false;
  if (!stage.traits.cheap) return is_plain_cpu_work(node.head()) && is_plain_cpu_work(stage);
  if (stage.traits.kind == StepKind::Stateless) return stage.traits.max_concurrency == 0;
  return stage.traits.kind <= StepKind::Serial && node.head().traits.kind >= StepKind::Serial;
}

/// For each step, whether its host memory should be pinned: because its pins say so, or a device
/// reads its frames next, perhaps beyond steps that only pass them on.
std::vector<bool> find_pinned_outputs(const Plan& plan) {
  const auto has_output = [&](size_t step, PinMemory memory) {
    return std::ranges::count(plan.steps[step].pins.outputs, memory, &Pin::memory) > 0;
  };
  std::vector<PlanEdge> edges = plan.edges;
  std::ranges::sort(edges, std::greater(), &PlanEdge::to);
  std::vector<bool> pinned(plan.steps.size());
  for (const PlanEdge& edge : edges) {
    if (has_output(edge.from, PinMemory::HostPinned) ||
        plan.steps[edge.to].device == DeviceKind::Cuda ||
        (pinned[edge.to] && has_output(edge.to, PinMemory::Any))) {
      pinned[edge.from] = true;
    }
  }
  return pinned;
}

class Builder {
 public:
  Builder(const Plan& plan, const RunOptions& options, Device* device, Monitor& monitor,
          const Hookups& hookups)
      : plan_(plan),
        options_(options),
        device_(device),
        monitor_(monitor),
        hookups_(hookups),
        inputs_of_(plan.steps.size()),
        consumer_counts_(plan.steps.size()),
        pins_output_(find_pinned_outputs(plan)) {
    for (const PlanEdge& edge : plan.edges) {
      inputs_of_[edge.to].push_back(&edge);
      consumer_counts_[edge.from] += 1;
    }
    for (auto& edges : inputs_of_) std::ranges::sort(edges, {}, &PlanEdge::to_pin);
    setup_.optimisations = options.optimisations;
    setup_.threads = std::min(options.threads, available_cores());
    setup_.is_input_file = any_reader();
    setup_.frame_limit = options.frame_limit;
    setup_.selection = hookups.selection;
    if (auto manifest = make_manifest(plan); !manifest->stages().empty()) {
      setup_.manifest = std::move(manifest);
    }
  }

  Network build() {
    for (const PlanStep& step : plan_.steps) {
      const auto port = hookups_.ports.find(stages_.size());
      setup_.port = port != hookups_.ports.end() ? port->second : nullptr;
      first_streams_.push_back(setup_.first_stream);
      stages_.push_back(start_step(step));
      if (step.pins.inputs.empty()) setup_.first_stream += step.modules.front().facts.stream_count;
    }
    join_graphs();
    for (size_t index = 0; index < plan_.steps.size(); ++index) add_step(index);
    find_side_track_routes();
    return std::move(network_);
  }

 private:
  std::function<bool(const FileIdentity&)> any_reader() const {
    std::vector<std::function<bool(const FileIdentity&)>> readers;
    for (const PlanStep& step : plan_.steps) {
      const Facts& facts = step.modules.front().facts;
      if (facts.reads_file) readers.push_back(facts.reads_file);
    }
    return [readers](const FileIdentity& file) {
      return std::ranges::any_of(readers, [&](const auto& reads) { return reads(file); });
    };
  }

  void find_side_track_routes() {
    const auto takes_them = [](const auto& stage) { return stage->traits.takes_side_tracks; };
    const auto leads_to_taker = [&](const Queue* output) {
      return output->consumer->feeds_side_tracks ||
             std::ranges::any_of(output->consumer->stages, takes_them);
    };
    for (auto node = network_.nodes.rbegin(); node != network_.nodes.rend(); ++node) {
      node->feeds_side_tracks = std::ranges::any_of(node->outputs, leads_to_taker);
    }
  }

  std::vector<std::unique_ptr<Stage>> start_step(const PlanStep& step) {
    try {
      auto stages = create_stages(step, setup_, *options_.registry, device_);
      if (plan_.settings.on_error == ErrorPolicy::RestartModule) {
        allow_restart(*stages.front(), step, setup_);
      }
      return stages;
    } catch (const Error& error) {
      Diagnostic diagnostic = error.diagnostic();
      if (diagnostic.location.path.empty()) diagnostic.location.path = step.id;
      throw Error(std::move(diagnostic));
    }
  }

  void join_graphs() {
    std::vector<Stage*> first_of_graph;
    for (size_t index = 0; index < plan_.steps.size(); ++index) {
      Stage& stage = *stages_[index].front();
      first_of_graph.push_back(&stage);
      if (!plan_.steps[index].joins_graph) continue;
      const size_t from = inputs_of_[index].front()->from;
      first_of_graph[index] = first_of_graph[from];
      join_graph(*first_of_graph[from], *stages_[from].back(), stage);
    }
  }

  /// The ranges of stream ids of the sources that lead to a step.
  std::vector<std::pair<uint32_t, uint32_t>> streams_reaching(size_t last) const {
    std::vector<std::pair<uint32_t, uint32_t>> ranges;
    std::vector<bool> leads(last + 1);
    leads[last] = true;
    for (size_t index = last + 1; index-- > 0;) {
      if (!leads[index]) continue;
      for (const PlanEdge* edge : inputs_of_[index]) leads[edge->from] = true;
      if (!inputs_of_[index].empty()) continue;
      const uint32_t count = plan_.steps[index].modules.front().facts.stream_count;
      ranges.emplace_back(first_streams_[index], first_streams_[index] + count);
    }
    return ranges;
  }

  JoinStep::Routes routes_into(size_t index) const {
    std::vector<std::vector<std::pair<uint32_t, uint32_t>>> ranges(
        plan_.steps[index].pins.inputs.size());
    for (const PlanEdge* edge : inputs_of_[index]) {
      ranges[edge->to_pin] = streams_reaching(edge->from);
    }
    return [ranges = std::move(ranges)](int pin, uint32_t stream) {
      return std::ranges::any_of(ranges[pin], [stream](const auto& range) {
        return stream >= range.first && stream < range.second;
      });
    };
  }

  void add_step(size_t index) {
    if (JoinStep* join = stages_[index].front()->join) join->set_routes(routes_into(index));
    Node* tail = nullptr;
    for (std::unique_ptr<Stage>& stage : stages_[index]) {
      stage->plan_step = index;
      stage->tally = &monitor_.tally(index);
      stage->feeds_device =
          device_ != nullptr && stage->is_last && !stage->on_device && pins_output_[index];
      tail = tail == nullptr ? &attach_first(std::move(stage)) : &append(*tail, std::move(stage));
    }
    tails_.push_back(tail);
  }

  Node& attach_first(std::unique_ptr<Stage> stage) {
    const PlanStep& step = plan_.steps[stage->plan_step];
    const std::vector<const PlanEdge*>& edges = inputs_of_[stage->plan_step];
    if (step.pins.inputs.size() == 1 && edges.size() == 1 && !stage->zips) {
      const size_t from = edges.front()->from;
      if (consumer_counts_[from] == 1 && plan_.steps[from].pins.outputs.size() == 1) {
        return append(*tails_[from], std::move(stage));
      }
    }
    Node& node = add_node(std::move(stage));
    node.input_pins = step.pins.inputs.size();
    node.is_source = step.pins.inputs.empty();
    node.has_pins = !node.is_source || !step.pins.outputs.empty();
    for (const PlanEdge* edge : edges) {
      connect(*tails_[edge->from], edge->from_pin, node, edge->to_pin);
    }
    return node;
  }

  Node& append(Node& tail, std::unique_ptr<Stage> stage) {
    // A timed control goes by the frames that enter a node, which a step with state may renumber.
    const bool needs_own_node = hookups_.timed_steps.contains(stage->plan_step) &&
                                tail.head().traits.kind != StepKind::Stateless;
    if (tail.stages.back()->graph_goes_on ||
        (options_.optimisations.inlining && !needs_own_node && can_inline(tail, *stage))) {
      tail.stages.push_back(std::move(stage));
      return tail;
    }
    Node& node = add_node(std::move(stage));
    node.input_pins = 1;
    connect(tail, 0, node, 0);
    return node;
  }

  Node& add_node(std::unique_ptr<Stage> stage) {
    Node& node = network_.nodes.emplace_back();
    const StepTraits& traits = stage->traits;
    const bool sweeps = (traits.cheap || stage->is_fallback) && traits.kind != StepKind::Blocking &&
                        options_.optimisations.batching;
    node.batch = std::max<size_t>(traits.max_batch, sweeps ? kSweep : 1);
    if (traits.kind < StepKind::Serial) {
      const int most = stage->on_device ? 2 * options_.streams : options_.threads;
      const int usual = stage->on_device ? kDefaultDeviceDepth : most;
      node.concurrency =
          std::min(most, traits.max_concurrency > 0 ? traits.max_concurrency : usual);
      if (traits.own_threads) node.concurrency = std::max(traits.max_concurrency, 1);
    }
    node.device_depth = traits.kind < StepKind::Serial ? node.concurrency : kDefaultDeviceDepth;
    node.held_byte_budget = 2 * std::min(options_.queue_bytes, SIZE_MAX / 2);
    node.stages.push_back(std::move(stage));
    return node;
  }

  void connect(Node& producer, int from_pin, Node& consumer, int to_pin) {
    // Room for every task on either side, so that neither waits for the other's turn; and for two
    // of each batch, so that one can fill while the other is in use.
    const auto room_for = [](const Node& node, int tasks) {
      const int batch = node.head().is_fallback ? 1 : node.head().traits.max_batch;
      return static_cast<size_t>(batch > 1 ? 2 * batch * tasks : node.concurrency);
    };
    const size_t usual = std::max({kSmallestQueue, consumer.batch, room_for(consumer, 1),
                                   room_for(producer, producer.concurrency)});
    const size_t capacity = std::max<size_t>(plan_.settings.queue_size.value_or(usual), 1);
    Queue& queue = network_.queues.emplace_back(
        Queue{&producer, &consumer, from_pin, to_pin, capacity, options_.queue_bytes});
    queue.is_live = producer.is_source ? producer.head().traits.kind == StepKind::Blocking
                                       : std::ranges::any_of(producer.inputs, &Queue::is_live);
    producer.outputs.push_back(&queue);
    consumer.inputs.push_back(&queue);
  }

  const Plan& plan_;
  const RunOptions& options_;
  Device* const device_;
  Monitor& monitor_;
  const Hookups& hookups_;
  std::vector<std::vector<const PlanEdge*>> inputs_of_;
  std::vector<int> consumer_counts_;
  std::vector<bool> pins_output_;
  StepSetup setup_;
  std::vector<uint32_t> first_streams_;  ///< By plan step.
  std::vector<std::vector<std::unique_ptr<Stage>>>
      stages_;  ///< By plan step, until nodes have them.
  Network network_;
  std::vector<Node*> tails_;  ///< The node that holds each plan step's last stage.
};

}  // namespace

Network build_network(const Plan& plan, const RunOptions& options, Device* device, Monitor& monitor,
                      const Hookups& hookups) {
  return Builder(plan, options, device, monitor, hookups).build();
}

}  // namespace framelane::run
