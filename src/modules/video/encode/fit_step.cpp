#include "modules/video/encode/fit_step.h"

#include <fmt/core.h>

#include <utility>

#include "modules/video/av/image_operations.h"
#include "modules/video/av/per_stream.h"

namespace framelane::video {
namespace {

ImageChain chain_to(const ImageFormat& format) {
  ImageChain chain;
  append(chain, "Resize",
         {{"width", int64_t{format.width}},
          {"height", int64_t{format.height}},
          {"mode", std::string("letterbox")}});
  append(chain, "Convert",
         {{"format", std::string(to_string(format.pixels))},
          {"matrix", std::string(to_string(format.matrix))},
          {"range", std::string(to_string(format.range))}});
  return chain;
}

class FitStep final : public Step {
 public:
  FitStep(const EncodeSettings& settings, const StepSetup& setup)
      : is_jpeg_(settings.codec == "mjpeg"),
        device_(setup.device),
        optimisations_(setup.optimisations) {}

  StepTraits traits() const override { return {.kind = StepKind::PerStream}; }

  void process(Frame frame, StepContext& context) override {
    const ImageFormat format = frame->payload.image().format;
    Stream& stream = streams_[frame->info.stream];
    if (!stream.format) stream.format = encoded_format(format);
    const ImageFormat& wanted = *stream.format;
    if (format == wanted) return context.emit(std::move(frame));

    const bool is_resized = format.width != wanted.width || format.height != wanted.height;
    if (is_resized && !std::exchange(stream.has_noted_size, true)) {
      context.report(
          {.severity = Severity::Warning,
           .code = "W772",
           .location = {.path = describe(frame->info)},
           .message = fmt::format("a {}x{} picture is fitted into the video's {}x{}, as others are",
                                  format.width, format.height, wanted.width, wanted.height),
           .fix = "To choose the size, put Resize with a width, a height and a mode before it."});
    }
    if (!stream.fitter) {
      stream.fitter = device_ != nullptr
                          ? device_->create_chain_step(chain_to(wanted), optimisations_)
                          : make_cpu_chain_step(chain_to(wanted));
    }
    if (device_ != nullptr) context.retain(stream.fitter);
    stream.fitter->process_batch({&frame, 1}, context);
  }

  void on_event(const Event& event, StepContext& /*context*/) override {
    if (event.kind == EventKind::EndStream) streams_.take(event.info.stream);
  }

 private:
  struct Stream {
    std::optional<ImageFormat> format;
    std::shared_ptr<Step> fitter;
    bool has_noted_size = false;
  };

  ImageFormat encoded_format(ImageFormat format) const {
    if (info(format.pixels).bits > 8) {
      format.pixels = device_ != nullptr ? PixelFormat::P010 : PixelFormat::Yuv420p10;
    }
    if (is_jpeg_) {  // It has no tags for these.
      format.matrix = ColorMatrix::Bt601;
      format.range = ColorRange::Full;
    }
    return format;
  }

  const bool is_jpeg_;
  Device* const device_;
  const Optimisations optimisations_;
  PerStream<Stream> streams_;
};

}  // namespace

std::unique_ptr<Step> make_fit_step(const EncodeSettings& settings, const StepSetup& setup) {
  return std::make_unique<FitStep>(settings, setup);
}

}  // namespace framelane::video
