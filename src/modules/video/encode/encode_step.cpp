#include "modules/video/encode/encode_step.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "modules/video/av/per_stream.h"
#include "modules/video/encode/fit_step.h"
#include "modules/video/encode/stream_encoder.h"

namespace framelane::video {
namespace {

/// A call waits for its packet, so this is how many streams NVENC works on at once.
constexpr int kHardwareThreads = 8;

class EncodeStep final : public Step {
 public:
  EncodeStep(EncodeSettings settings, int cores, FeedFactory make_feed)
      : settings_(std::move(settings)), cores_(cores), make_feed_(std::move(make_feed)) {}

  StepTraits traits() const override {
    if (!make_feed_) return {.kind = StepKind::PerStream, .keeps_frames = true};
    return {.kind = StepKind::PerStream, .max_concurrency = kHardwareThreads, .own_threads = true};
  }

  void process(Frame frame, StepContext& context) override {
    Stream& stream = streams_[frame->info.stream];
    if (!std::exchange(stream.has_begun, true)) begin(stream, *frame, context);
    if (stream.is_refused) return context.refuse(std::move(frame));
    with_encoder(stream, [&](StreamEncoder& encoder) { encoder.encode(*frame, context); });
  }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind == EventKind::Flush) flush(streams_[event.info.stream], context);
    if (event.kind != EventKind::EndStream) return;
    if (const auto ended = streams_.take(event.info.stream)) flush(*ended, context);
  }

  void finish(StepContext& context) override {
    for (const auto& [id, stream] : streams_.take_all()) flush(*stream, context);
  }

 private:
  struct Stream {
    bool has_begun = false;
    bool is_refused = false;
    bool is_file = false;                  // So it ends, and others may follow it.
    std::optional<StreamEncoder> encoder;  // Unset after a failure, which was reported.
  };

  void begin(Stream& stream, const FrameData& first, StepContext& context) {
    const ImageFormat format = first.payload.image().format;
    const auto* origin = first.find<VideoOrigin>();
    stream.is_file = origin != nullptr && !origin->track->live;
    stream.is_refused = was_refused(format);
    if (stream.is_refused) return;

    stream.encoder.emplace(settings_, first, cores_, make_feed_ ? make_feed_() : nullptr);
    const ImageFormat encoded = stream.encoder->shape().format;
    const Choice choice = stream.encoder->open();
    if (!choice.opened) {
      stream.encoder.reset();
      if (!make_feed_) fail(stream, describe_choice(choice, settings_, format));
      stream.is_refused = true;
      return note_refusal(format, choice, context);
    }
    has_opened_ = true;
    context.count_named(choice.opened->name + "_streams", 1);
    report_once(describe_choice(choice, settings_, encoded), context);
    if (origin != nullptr && settings_.fps && !settings_.falls_back) {
      report_once({.severity = Severity::Warning,
                   .code = "W776",
                   .message = "fps has no effect, because the video keeps its own times",
                   .fix = "For fewer frames, set every on the reader."},
                  context);
    }
    if (encoded.width == format.width && encoded.height == format.height) return;
    report_once(
        {.severity = Severity::Warning,
         .code = "W773",
         .message = fmt::format("{} needs even sides, so {}x{} is padded to {}x{}", settings_.codec,
                                format.width, format.height, encoded.width, encoded.height),
         .fix = "Resize or crop it to even sides, or choose VP9 or AV1."},
        context);
  }

  bool was_refused(const ImageFormat& format) {
    const std::lock_guard lock(mutex_);
    return format == refused_format_;
  }

  /// Where NVENC was asked for, the step on the CPU has the last word.
  void note_refusal(const ImageFormat& format, const Choice& choice, StepContext& context) {
    {
      const std::lock_guard lock(mutex_);
      // A card that has opened one may only be out of sessions for now.
      if (!has_opened_) refused_format_ = format;
    }
    if (settings_.encoder != "auto") return;
    report_once({.severity = Severity::Warning,
                 .code = "W775",
                 .message = fmt::format("the frames are downloaded for the CPU to encode, because "
                                        "NVENC does not open ({})",
                                        choice.failures),
                 .fix = "Nothing is needed. With encoder=software, NVENC is not tried."},
                context);
  }

  void report_once(Diagnostic diagnostic, StepContext& context) {
    const std::lock_guard lock(mutex_);
    std::string& last = last_reports_[diagnostic.code];
    if (std::exchange(last, diagnostic.message) != diagnostic.message) {
      context.report(std::move(diagnostic));
    }
  }

  /// The run goes on only if another file may fare better.
  [[noreturn]] void fail(const Stream& stream, const Diagnostic& diagnostic) const {
    if (stream.is_file && settings_.encoder == "auto") throw Error(diagnostic);
    throw FatalError(diagnostic);
  }

  template <class Action>
  void with_encoder(Stream& stream, const Action& action) const {
    try {
      if (stream.encoder) action(*stream.encoder);
    } catch (const Error&) {
      stream.encoder.reset();
      fail(stream, diagnose_current_exception());
    }
  }

  void flush(Stream& stream, StepContext& context) const {
    with_encoder(stream, [&](StreamEncoder& encoder) { encoder.flush(context); });
  }

  const EncodeSettings settings_;
  const int cores_;
  const FeedFactory make_feed_;
  PerStream<Stream> streams_;
  std::atomic<bool> has_opened_ = false;
  std::mutex mutex_;
  std::optional<ImageFormat> refused_format_;  // Spares a folder of like files the trying.
  std::map<std::string, std::string> last_reports_;
};

}  // namespace

Stages make_encode_stages(EncodeSettings settings, const StepSetup& setup, FeedFactory make_feed) {
  std::unique_ptr<Step> fit = make_fit_step(settings, setup);
  return make_stages(std::move(fit), std::make_unique<EncodeStep>(
                                         std::move(settings), setup.threads, std::move(make_feed)));
}

}  // namespace framelane::video
