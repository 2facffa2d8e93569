#include "replay.h"

#include <semaphore>

#include "framelane/registry.h"
#include "result.h"

namespace framelane::bench {
namespace {

/// What source and sink share during one run.
struct Ends {
  const Replay& replay;
  int count = 0;
  bool one_at_a_time = false;
  std::binary_semaphore may_send{1};
  Stopwatch since_sent;
  std::vector<double> latencies;
  Replay::Run run;
};

class ReplaySource : public Step {
 public:
  explicit ReplaySource(Ends& ends) : ends_(ends) {}

  StepTraits traits() const override {
    return {.kind = ends_.one_at_a_time ? StepKind::Blocking : StepKind::Serial};
  }

  bool produce(StepContext& context) override {
    if (sent_ == ends_.count) return false;
    if (ends_.one_at_a_time) {
      if (!ends_.may_send.try_acquire_for(std::chrono::milliseconds(100))) return true;
      ends_.since_sent = {};
    }
    const std::vector<Payload>& payloads = ends_.replay.payloads;
    context.emit(make_frame({.info = {.index = static_cast<uint64_t>(sent_)},
                             .payload = payloads[sent_ % payloads.size()]}));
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
    if (frame->info.index == received_++) ++ends_.run.frames_in_order;
    if (ends_.one_at_a_time) {
      if (const auto& ready = frame->payload.buffer->ready()) ready->wait();
      ends_.latencies.push_back(ends_.since_sent.seconds());
      ends_.may_send.release();
    }
    ends_.run.last = std::move(frame);
  }

  void on_event(const Event& event, StepContext& /*context*/) override {
    if (event.kind == EventKind::Gap && ends_.one_at_a_time) ends_.may_send.release();
  }

 private:
  Ends& ends_;
  uint64_t received_ = 0;
};

void run_between(Ends& ends, RunOptions options) {
  Facts facts = ends.replay.facts;
  facts.frame_count = ends.count;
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
  options.registry = &registry;
  ends.run.timed = run_timed(
      parse_line_pipeline("ReplaySource ! " + ends.replay.operations + " ! ReplaySink"), options);
  if (!ends.run.last) throw std::runtime_error("no frame reached the sink");
}

}  // namespace

Replay::Run Replay::run(int count, const RunOptions& options) const {
  Ends ends{.replay = *this, .count = count};
  run_between(ends, options);
  return std::move(ends.run);
}

double Replay::latency(int count, RunOptions options) const {
  options.optimisations.batching = false;
  Ends ends{.replay = *this, .count = count, .one_at_a_time = true};
  run_between(ends, std::move(options));
  return median(ends.latencies);
}

}  // namespace framelane::bench
