#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include "framelane/module.h"
#include "modules/video/camera/camera_output.h"
#include "modules/video/camera/picture_fitter.h"
#include "modules/video/live/live_buffer.h"

namespace framelane::video {
namespace {

using std::chrono::nanoseconds;

/// A longer step in the frames' times is a cut, not a pause.
constexpr std::chrono::seconds kLongestStep{10};
/// Frames that are later than this are not caught up with.
constexpr std::chrono::milliseconds kLongestLag{200};

bool is_live(const Frame& frame) {
  const auto* origin = frame->find<VideoOrigin>();
  return origin != nullptr && origin->track && origin->track->live;
}

class VirtualCameraStep final : public Step {
 public:
  explicit VirtualCameraStep(const Properties& properties)
      : device_(properties.text("device"), V4l2Device::Use::Output),
        usual_step_(from_seconds(1 / properties.number("fps"))) {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  void process(Frame frame, StepContext& context) override {
    const ImageFormat format = frame->payload.image().format;
    try {
      if (!output_) start(format, frame->info);
      if (format.width / 2 != output_->format().width / 2 ||
          format.height / 2 != output_->format().height / 2) {
        warn_of_scaling(format, context);
      }
      const Payload picture = fitter_->fit(frame->payload);
      if (!is_live(frame)) wait_until_due(frame->info, context);
      output_->write(picture, [&] { return context.stop_requested(); });
    } catch (const Error& error) {
      throw FatalError(error.diagnostic());
    }
  }

 private:
  void start(const ImageFormat& format, const FrameInfo& first) {
    output_.emplace(device_, format, 1e9 / static_cast<double>(duration_of(first).count()));
    fitter_.emplace(output_->format());
  }

  void warn_of_scaling(const ImageFormat& format, StepContext& context) {
    context.count_named("scaled", 1);
    if (std::exchange(has_warned_, true)) return;
    context.report(
        {.severity = Severity::Warning,
         .code = "W687",
         .message = fmt::format("{} stays at {}x{}, so pictures of {}x{} are scaled to fit",
                                device_.path(), output_->format().width, output_->format().height,
                                format.width, format.height),
         .fix = "Put a Resize ahead of the sink to choose the size."});
  }

  nanoseconds duration_of(const FrameInfo& frame) const {
    return frame.duration_ns > 0
               ? std::min<nanoseconds>(nanoseconds(frame.duration_ns), kLongestStep)
               : usual_step_;
  }

  nanoseconds step_to(const FrameInfo& frame) const {
    const nanoseconds step(std::abs(frame.timestamp_ns - previous_->timestamp_ns));
    const bool follows =
        frame.stream == previous_->stream && step.count() > 0 && step <= kLongestStep;
    return follows ? step : duration_of(*previous_);
  }

  void wait_until_due(const FrameInfo& frame, const StepContext& context) {
    if (previous_) due_ += step_to(frame);
    if (!previous_ || due_ < LiveClock::now() - kLongestLag) due_ = LiveClock::now();
    previous_ = frame;
    while (LiveClock::now() < due_ && !context.stop_requested()) {
      std::this_thread::sleep_until(std::min(due_, LiveClock::now() + kStopCheckInterval));
    }
  }

  const V4l2Device device_;
  const nanoseconds usual_step_;
  std::optional<CameraOutput> output_;
  std::optional<PictureFitter> fitter_;
  std::optional<FrameInfo> previous_;
  LiveClock::time_point due_;
  bool has_warned_ = false;
};

void configure(const Properties& properties, Pins& pins) {
  pins.inputs[0].formats = {*parse_pixel_format(properties.text("format"))};
}

std::vector<PropertySpec> properties() {
  return {{.name = "device",
           .key_class = KeyClass::Required,
           .help = "The output's absolute path, such as /dev/video10."},
          {.name = "format",
           .type = PropertyType::Choice,
           .default_value = std::string("yuv420p"),
           .choices = {"yuv420p", "yuyv"},
           .help = "The layout that the device is asked for."},
          {.name = "fps",
           .type = PropertyType::Float,
           .default_value = 30.0,
           .min = 0.01,
           .max = 1000,
           .help = "The pace of frames that have no times of their own, such as photos."}};
}

const Registration kVirtualCameraSink([](Registry& registry) {
  registry.add(
      {.name = "VirtualCameraSink",
       .category = Category::Sink,
       .help = "Plays pictures into a Video4Linux output such as v4l2loopback, which other "
               "programs see as a camera.",
       .tags = {"function:output", "backend:cpu", "backend:v4l2", "media:video", "media:camera"},
       .pins =
           {.inputs = {{.name = "input", .kinds = {FrameKind::Image}, .memory = PinMemory::Host}}},
       .properties = properties(),
       .configure = configure,
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<VirtualCameraStep>(setup.properties));
       }});
});

}  // namespace
}  // namespace framelane::video
