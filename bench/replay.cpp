#include "replay.h"

#include <semaphore>

#include "framelane/registry.h"
#include "result.h"

namespace framelane::bench {
namespace {

enum class Pace { Free, InStep, OneAtATime };

/// What source and sink share during one run.
struct Ends {
  const Replay& replay;
  int count = 0;
  Pace pace = Pace::Free;
  int streams = static_cast<int>(replay.facts.stream_count);
  int received = 0;
  std::binary_semaphore may_send{1};
  Stopwatch since_start;
  Stopwatch since_sent;
  std::vector<double> latencies;
  Replay::Run run;
};

class ReplaySource : public Step {
 public:
  explicit ReplaySource(Ends& ends) : ends_(ends) {}

  StepTraits traits() const override {
    return {.kind = ends_.pace == Pace::OneAtATime ? StepKind::Blocking : StepKind::Serial,
            .max_batch = ends_.streams};
  }

  bool produce(StepContext& context) override {
    if (sent_ == ends_.count) return false;
    const int index = sent_ / ends_.streams;
    if (ends_.pace == Pace::InStep && ends_.received < index * ends_.streams) return true;
    if (ends_.pace == Pace::OneAtATime) {
      if (!ends_.may_send.try_acquire_for(std::chrono::milliseconds(100))) return true;
      ends_.since_sent = {};
    }
    const std::vector<Payload>& payloads = ends_.replay.payloads;
    FrameData frame{.info = {.stream = static_cast<uint32_t>(sent_ % ends_.streams),
                             .index = static_cast<uint64_t>(index)},
                    .payload = payloads[index % payloads.size()]};
    if (!ends_.run.done_at.empty()) {
      const auto note_time = [&ends = ends_, number = sent_](const void*) {
        ends.run.done_at[number] = ends.since_start.seconds();
      };
      frame.attach({"timer", std::shared_ptr<const void>(&ends_, note_time), {}});
    }
    context.emit(make_frame(std::move(frame)));
    ++sent_;
    return true;
  }

 private:
  Ends& ends_;
  int sent_ = 0;
};

class ReplaySink : public Step {
 public:
  explicit ReplaySink(Ends& ends) : ends_(ends) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  void process(Frame frame, StepContext& /*context*/) override {
    Frame& last = ends_.run.last.at(frame->info.stream);
    if (frame->info.index == (last ? last->info.index + 1 : 0)) ++ends_.run.frames_in_order;
    const Fence* ready = frame->payload.buffer->ready().get();
    if (ends_.pace == Pace::OneAtATime && ready != nullptr) ready->wait();
    while (ends_.pace == Pace::InStep && ready != nullptr && !ready->is_done()) {
    }
    last = std::move(frame);
    if (ends_.pace == Pace::OneAtATime) ends_.latencies.push_back(ends_.since_sent.seconds());
    count_arrival();
  }

  void on_event(const Event& event, StepContext& /*context*/) override {
    if (event.kind == EventKind::Gap) count_arrival();
  }

 private:
  void count_arrival() {
    ends_.received += 1;
    if (ends_.pace == Pace::OneAtATime) ends_.may_send.release();
  }

  Ends& ends_;
};

void run_between(Ends& ends, RunOptions options) {
  Facts facts = ends.replay.facts;
  facts.frame_count = ends.count;
  ends.run.last.resize(ends.streams);
  Registry registry;
  registry.add_folder(Registry::family_folder());
  registry.add({
      .name = "ReplaySource",
      .category = Category::Source,
      .pins = {.outputs = {ends.replay.source}},
      .probe = [&](const Properties&) { return facts; },
      .create = [&](const StepSetup&) { return make_stages(std::make_unique<ReplaySource>(ends)); },
  });
  registry.add({
      .name = "ReplaySink",
      .category = Category::Sink,
      .pins = {.inputs = {ends.replay.sink}},
      .create = [&](const StepSetup&) { return make_stages(std::make_unique<ReplaySink>(ends)); },
  });
  for (const ModuleSchema& module : ends.replay.modules) registry.add(module);
  options.registry = &registry;
  const bool needs_sink = !ends.replay.sink.name.empty();
  if (!needs_sink) ends.run.done_at.resize(ends.count);
  Graph graph = parse_line_pipeline("ReplaySource ! " + ends.replay.operations +
                                    (needs_sink ? " ! ReplaySink" : ""));
  for (const std::string& assignment : ends.replay.overrides) graph.apply_override(assignment);
  ends.run.timed = run_timed(graph, options);
  if (needs_sink && !ends.run.last.back()) throw std::runtime_error("no frame reached the sink");
}

}  // namespace

Replay::Run Replay::run(int count, const RunOptions& options) const {
  Ends ends{.replay = *this, .count = count};
  run_between(ends, options);
  return std::move(ends.run);
}

Replay::Run Replay::run_in_step(int count, RunOptions options) const {
  options.threads = 1;
  // A step that has only part of a batch would first wait to hear that its last one is over.
  if (facts.stream_count == 1) options.optimisations.batching = false;
  Ends ends{.replay = *this, .count = count, .pace = Pace::InStep};
  run_between(ends, std::move(options));
  return std::move(ends.run);
}

double Replay::latency(int count, RunOptions options) const {
  options.optimisations.batching = false;
  Ends ends{.replay = *this, .count = count, .pace = Pace::OneAtATime};
  run_between(ends, std::move(options));
  return median(ends.latencies);
}

}  // namespace framelane::bench
