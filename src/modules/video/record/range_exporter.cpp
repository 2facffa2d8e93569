#include "modules/video/record/range_exporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

constexpr int64_t kLongestSoundLagNs = 2 * kSecondNs;

}  // namespace

void RangeExporter::add(const Frame& frame, StepContext& context) {
  const TimedFrame timed(frame);
  input_ = frame->info;
  has_sound_ |= timed.is_sound();
  history_.add(timed);
  if (!start_ns_ && !frame->info.auxiliary && history_.start_ns()) start_ns_ = timed.shown_ns();

  if (start_ns_ && early_request_) {
    request(*std::exchange(early_request_, std::nullopt), context);
  } else if (export_ && export_->stream) {
    offer(timed, context);
  } else if (export_) {
    start_if_reached(context);
  }
  if (history_.trim() || std::exchange(has_warned_of_size_, true)) return;
  warn("W698", "the history is shorter than queueLength, because it has reached max_bytes",
       "Raise max_bytes, or put the module where the video is still encoded.", context);
}

void RangeExporter::request(const MomentRange& range, StepContext& context) {
  if (!start_ns_) {
    early_request_ = range;
    return;
  }
  const auto resolve = [&](const Moment& moment) {
    return moment.resolve(*start_ns_, history_.end_ns());
  };
  const int64_t from_ns = range.from ? resolve(*range.from) : history_.start_ns().value_or(0);
  const int64_t to_ns = range.to ? resolve(*range.to) - kNameRoundingNs : INT64_MAX;
  if (export_ && !export_->has_all_pictures && from_ns >= export_->from_ns &&
      from_ns <= export_->to_ns) {
    export_->to_ns = std::max(export_->to_ns, to_ns);
    export_->has_all_sound = false;
    return;
  }
  stop(context);
  export_ = Export{.from_ns = from_ns, .to_ns = to_ns};
  start_if_reached(context);
}

void RangeExporter::start_if_reached(StepContext& context) {
  const std::optional<int64_t> oldest_ns = history_.start_ns();
  const int64_t from_ns = export_->from_ns + kNameRoundingNs;
  if (!oldest_ns || history_.end_ns() <= from_ns) return;
  if (export_->to_ns <= std::max(*oldest_ns, export_->from_ns)) {
    export_.reset();
    return warn("W695", "nothing is exported: the history has no picture of the range",
                "Check the times, or raise queueLength.", context);
  }
  if (from_ns < *oldest_ns && history_.has_dropped_pictures()) {
    warn("W695", "the export starts late, because its start has left the history",
         "Raise queueLength.", context);
  }
  const std::vector<TimedFrame> frames = history_.since(from_ns);
  begin_stream(*std::ranges::find(frames, false, &TimedFrame::is_sound), context);
  for (auto frame = frames.begin(); frame != frames.end() && export_; ++frame) {
    offer(*frame, context);
  }
}

void RangeExporter::begin_stream(const TimedFrame& first, StepContext& context) {
  const FrameInfo& info = first.frame->info;
  Source source = info.source ? *info.source : Source{.name = "export"};
  source.name += fmt::format("-{}", ++exports_);
  export_->stream = FrameInfo{.stream = info.stream,
                              .index = next_index_,
                              .source = std::make_shared<Source>(std::move(source))};
  export_->first_ns = first.shown_ns();
  context.count_named("exports", 1);
  context.emit_event({EventKind::BeginStream, *export_->stream});
}

void RangeExporter::offer(const TimedFrame& frame, StepContext& context) {
  Export& range = *export_;
  const int64_t time_ns = frame.shown_ns();
  if (frame.is_sound()) {
    if (frame.end_ns() > range.first_ns && time_ns < range.to_ns) send(frame, context);
    range.has_all_sound |= frame.end_ns() >= range.to_ns;
  } else if (!range.has_all_pictures) {
    // Only before a picture that is later than all so far have those left no hole between them.
    range.has_all_pictures = time_ns > range.latest_ns && range.latest_ns != INT64_MIN &&
                             std::max(range.end_ns, frame.decoded_ns) >= range.to_ns;
    // Those shown before the first key frame need pictures from before it.
    if (!range.has_all_pictures && (time_ns >= range.first_ns || frame.is_key)) {
      range.first_ns = std::min(range.first_ns, time_ns);
      range.latest_ns = std::max(range.latest_ns, time_ns);
      range.end_ns = std::max(range.end_ns, frame.end_ns());
      send(frame, context);
    }
  }
  const bool awaits_sound =
      has_sound_ && !range.has_all_sound && time_ns - kLongestSoundLagNs < range.to_ns;
  if (range.has_all_pictures && !awaits_sound) stop(context);
}

void RangeExporter::send(const TimedFrame& frame, StepContext& context) {
  FrameData copy = *frame.frame;
  copy.info.source = export_->stream->source;
  copy.info.index = next_index_;
  next_index_ += copy.info.auxiliary ? 0 : 1;
  context.emit(make_frame(std::move(copy)));
}

void RangeExporter::stop(StepContext& context) {
  if (export_ && export_->stream) {
    export_->stream->index = next_index_;
    context.emit_event({EventKind::EndStream, *export_->stream});
  }
  export_.reset();
  early_request_.reset();
}

void RangeExporter::finish(StepContext& context) {
  if (early_request_ || (export_ && !export_->stream)) {
    warn("W695", "nothing is exported: the stream has ended before the range's start",
         "Check the times.", context);
  }
  stop(context);
}

void RangeExporter::warn(const char* code, std::string message, std::string fix,
                         StepContext& context) const {
  context.report(
      {Severity::Warning, code, {.path = describe(input_)}, std::move(message), std::move(fix)});
}

}  // namespace framelane::video
