#include "modules/video/live/live_source.h"

#include <utility>

namespace framelane::video {
namespace {

class LiveSource final : public Step {
 public:
  LiveSource(FrameInfo stream, const LiveLimits& limits, LiveReceiver receive, bool keeps_backlog)
      : stream_(std::move(stream)),
        receive_(std::move(receive)),
        thread_(limits),
        keeps_backlog_(keeps_backlog) {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  bool produce(StepContext& context) override {
    if (!thread_.has_started()) thread_.start(std::move(receive_));
    std::optional<LiveBuffer::Item> item = thread_.buffer().pop(kStopCheckInterval);
    publish(context);
    if (item) {
      send(*std::move(item), context);
    } else if (thread_.buffer().is_exhausted()) {
      report_failure(context);
      return false;
    }
    return true;
  }

  void finish(StepContext& context) override {
    thread_.stop();
    publish(context);
    if (keeps_backlog_) {
      while (auto item = thread_.buffer().pop({})) send(*std::move(item), context);
    }
    if (has_begun_) context.emit_event({EventKind::EndStream, stream_});
  }

 private:
  void send(LiveBuffer::Item item, StepContext& context) {
    if (!std::exchange(has_begun_, true)) {
      context.emit_event({EventKind::BeginStream, stream_});
    } else if (item.follows_jump) {
      context.emit_event({EventKind::Flush, item.frame->info});
    }
    if (!item.frame->info.auxiliary) stream_.index = item.frame->info.index + 1;
    context.emit(std::move(item.frame));
  }

  void publish(StepContext& context) {
    if (thread_.publish(context) == 0 || std::exchange(has_warned_, true)) return;
    context.report(
        {.severity = Severity::Warning,
         .code = "W670",
         .location = {.path = describe(stream_)},
         .message = "frames come faster than the pipeline takes them, so the oldest "
                    "are dropped; --stats counts them",
         .fix = "Lighten the pipeline, or enlarge the buffer to ride out short delays."});
  }

  void report_failure(StepContext& context) {
    try {
      thread_.rethrow_failure();
    } catch (...) {
      context.fail(stream_, diagnose_current_exception());
    }
  }

  FrameInfo stream_;
  LiveReceiver receive_;
  LiveThread thread_;
  const bool keeps_backlog_;
  bool has_begun_ = false;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<Step> make_live_source(FrameInfo stream, const LiveLimits& limits,
                                       LiveReceiver receive, bool keeps_backlog) {
  return std::make_unique<LiveSource>(std::move(stream), limits, std::move(receive), keeps_backlog);
}

}  // namespace framelane::video
