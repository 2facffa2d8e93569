#include <fmt/core.h>

#include <utility>

#include "framelane/module.h"
#include "framelane/tensor.h"
#include "modules/video/av/packet.h"
#include "modules/video/decode/decode_step.h"
#include "modules/video/decode/picture_sender.h"
#include "modules/video/motion/motion_vectors.h"

namespace framelane::video {
namespace {

constexpr const char* kVectorsAttachment = "motion-vectors";
constexpr int kPicturePin = 1;

/// Follows the decoder, and parts each picture from the vectors that are attached to it.
class SplitStep final : public Step {
 public:
  explicit SplitStep(const Properties& properties)
      : sends_pictures_(properties.flag("sendDecodedFrame")),
        owes_warning_(properties.text("MVExtractMethod") == "OPENH264") {}

  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .cheap = true, .takes_side_tracks = sends_pictures_};
  }

  void process(Frame frame, StepContext& context) override {
    if (frame->info.is_side_track()) return context.emit_on(kPicturePin, std::move(frame));
    if (std::exchange(owes_warning_, false)) {
      context.report({.severity = Severity::Warning,
                      .code = "W657",
                      .message = "MVExtractMethod is OPENH264, but FFmpeg reads the vectors",
                      .fix = "Leave it out: the vectors are those that the video holds."});
    }
    FrameData vectors{frame->info, frame->attachment(kVectorsAttachment)->payload};
    if (sends_pictures_)
      vectors.attach({.name = std::string(kPictureAttachment), .payload = frame->payload});
    context.emit(make_frame(std::move(vectors)));
    if (sends_pictures_) context.emit_on(kPicturePin, std::move(frame));
  }

 private:
  const bool sends_pictures_;
  bool owes_warning_;
};

void ask_for_vectors(AVCodecContext& decoder, bool needs_pixels) {
  // FFmpeg also gives vectors for MPEG-4 and MPEG-2, but zeros for the B-frames of the first and
  // none for the last picture of the second.
  if (decoder.codec_id != AV_CODEC_ID_H264) {
    throw Error("E657",
                fmt::format("the video is {}; motion vectors are read only from h264",
                            codec_name(decoder.codec_id)),
                "Put VideoEncode format=h264 ahead of MotionVectorExtractor.");
  }
  decoder.export_side_data |= AV_CODEC_EXPORT_DATA_MVS;
  if (!needs_pixels) decoder.skip_loop_filter = AVDISCARD_ALL;
}

Stages create(const StepSetup& setup) {
  const bool sends_pictures = setup.properties.flag("sendDecodedFrame");
  const double threshold = setup.properties.number("motionVectorThreshold");
  DecodeHooks hooks{
      .adjust = [=](AVCodecContext& decoder) { ask_for_vectors(decoder, sends_pictures); },
      .annotate =
          [=](const AVFrame& picture, int orientation, StepContext& context) {
            return Attachment{
                .name = kVectorsAttachment,
                .payload = motion_vectors_of(picture, threshold, orientation, context)};
          },
      .sends_pixels = sends_pictures};
  StepSetup decoding = setup;
  // With more, FFmpeg may copy a picture's vectors while another thread still writes them.
  decoding.properties.set("threads", int64_t{1});
  decoding.properties.set("software_streams", int64_t{0});
  return make_stages(make_decode_step(decoding, nullptr, std::move(hooks)),
                     std::make_unique<SplitStep>(setup.properties));
}

Pins pins() {
  return {.inputs = {{.name = "input",
                      .kinds = {FrameKind::Encoded},
                      .codec = std::string(kAnyVideoCodec),
                      .memory = PinMemory::Host}},
          .outputs = {{.name = "output", .kinds = {FrameKind::Records}, .memory = PinMemory::Host},
                      {.name = "picture",
                       .kinds = {FrameKind::Image},
                       .formats = kDecodedFormats,
                       .memory = PinMemory::Host}}};
}

void configure(const Properties& properties, Pins& pins) {
  if (!properties.flag("sendDecodedFrame")) return pins.outputs.pop_back();
  pins.outputs[0].attachments.emplace_back(kPictureAttachment);
}

std::vector<PropertySpec> properties() {
  return {{.name = "motionVectorThreshold",
           .type = PropertyType::Float,
           .default_value = 2.0,
           .min = 0,
           .max = 100,
           .help = "The length in pixels of the shortest vector that is reported."},
          {.name = "sendDecodedFrame",
           .type = PropertyType::Bool,
           .default_value = false,
           .help = "Also send the pictures, with their sound, from the output 'picture'."},
          {.name = "MVExtractMethod",
           .type = PropertyType::Choice,
           .default_value = std::string("FFMPEG"),
           .choices = {"FFMPEG", "OPENH264"},
           .help = "FFmpeg reads the vectors in either case."},
          max_pixels_property()};
}

const Registration kMotionVectorExtractor([](Registry& registry) {
  registry.add(
      {.name = "MotionVectorExtractor",
       .category = Category::Analytics,
       .help = "Sends the motion vectors that an H.264 video holds, as records for "
               "each picture.",
       .tags = {"function:analyze", "function:motion", "backend:cpu", "media:video", "format:h264"},
       .pins = pins(),
       .properties = properties(),
       .configure = configure,
       .create = create});
});

}  // namespace
}  // namespace framelane::video
