extern "C" {
#include <libavutil/opt.h>
}

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "framelane/pipeline.h"
#include "modules/video/av/nal_units.h"
#include "modules/video/encode/encode_step.h"
#include "run/simulated_device.h"
#include "stand_in.h"
#include "support/temp_folder.h"

namespace framelane::video {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Pair;

const StreamShape kShape{.format = {PixelFormat::Yuv420p, 640, 480}};

std::vector<std::string> names_for(const EncodeSettings& settings, bool on_device) {
  std::vector<std::string> names;
  for (const Candidate& candidate : encoder_candidates(settings, kShape, on_device)) {
    if (names.empty() || names.back() != candidate.name) names.push_back(candidate.name);
  }
  return names;
}

TEST(EncoderChoice, TriesHardwareBeforeSoftware) {
  EXPECT_THAT(names_for({}, false), ElementsAre("h264_v4l2m2m", "libx264", "libopenh264"));
  EXPECT_THAT(names_for({.codec = "hevc"}, true), ElementsAre("hevc_nvenc"));
  EXPECT_THAT(names_for({.codec = "hevc", .encoder = "nvenc", .falls_back = true}, false),
              ElementsAre("hevc_nvenc", "libx265"));
}

TEST(EncoderChoice, TriesNothingButWhatWasAskedFor) {
  EXPECT_THAT(names_for({.encoder = "v4l2"}, false), ElementsAre("h264_v4l2m2m"));
  EXPECT_THAT(names_for({.encoder = "software"}, true), IsEmpty());
}

TEST(EncoderChoice, TakesTheFirstThatOpensAndSaysWhyOthersDidNot) {
  const Choice choice = open_first({{"a"}, {"b"}, {"c"}}, [](const Candidate& candidate) {
    if (candidate.name == "a") throw Error("E770", "no driver");
  });
  EXPECT_EQ(choice.opened->name, "b");
  EXPECT_EQ(choice.failures, "a: no driver");
}

/// FFmpeg parses the options of an encoder that it cannot open.
TEST(EncoderOptions, AreAllKnownToTheHardwareEncoders) {
  int checked = 0;
  for (const char* name : {"h264_nvenc", "hevc_nvenc", "h264_v4l2m2m", "hevc_v4l2m2m"}) {
    const AVCodec* codec = avcodec_find_encoder_by_name(name);
    for (int variant = 0; codec != nullptr && variant < 9; ++variant, ++checked) {
      StreamShape shape = kShape;
      shape.low_delay = variant % 2 == 0;
      const EncodeSettings settings{
          .bitrate = variant % 3 * 500'000, .preset = variant, .b_frames = 2, .profile = "main"};
      const AvCodecContext context(avcodec_alloc_context3(codec));
      Dictionary options(encoder_options(name, settings, shape));
      EXPECT_GE(av_opt_set_dict(context->priv_data, options.get()), 0) << name;
      EXPECT_GE(av_opt_set_dict(context.get(), options.get()), 0) << name;
      EXPECT_THAT(options.remaining(), IsEmpty()) << name;
    }
  }
  if (checked == 0) GTEST_SKIP() << "this FFmpeg has no hardware encoders";
}

TEST(EncoderOptions, GiveLiveStreamsAKeyFrameEachTwoSecondsAndNoDelay) {
  StreamShape shape = kShape;
  shape.low_delay = true;
  EXPECT_THAT(encoder_options("libx264", {}, shape),
              IsSupersetOf({Pair("g", "60"), Pair("bf", "0"), Pair("tune", "zerolatency"),
                            Pair("crf", "23")}));
}

TEST(HeaderRepeater, PutsHeadersThatCameOnceBeforeLaterKeyFrames) {
  const std::vector<uint8_t> sets{0, 0, 0, 1, 0x67, 9, 0, 0, 0, 1, 0x68, 8};
  const std::vector<uint8_t> slice{0, 0, 1, 0x65, 7};
  std::vector<uint8_t> whole = sets;
  whole.insert(whole.end(), slice.begin(), slice.end());
  EXPECT_FALSE(has_picture(sets, AV_CODEC_ID_H264));
  EXPECT_TRUE(has_picture(whole, AV_CODEC_ID_H264));
  HeaderRepeater repeater;
  for (const std::vector<uint8_t>& given : {whole, slice}) {
    const AvPacket key = repeater.with_headers(with_bytes(*new_packet(), given), AV_CODEC_ID_H264);
    EXPECT_TRUE(std::ranges::equal(bytes_of(*key), whole));
  }
}

class MissingNvenc final : public DeviceFeed {
 public:
  void attach(AVCodecContext& /*encoder*/) override { throw Error("E770", "there is none"); }
  AvFrame picture_of(const ImageView& /*image*/, StepContext& /*context*/) override { return {}; }
};

TEST(VideoEncode, DownloadsForSoftwareOnAGpuWithoutNvenc) {
  if (avcodec_find_encoder_by_name("h264_nvenc") == nullptr) GTEST_SKIP() << "FFmpeg lacks NVENC";
  Registry registry;
  add_stand_in(registry, "VideoEncode", [](const StepSetup& setup) {
    return make_encode_stages(video_encode_settings(setup.properties), setup,
                              [] { return std::make_unique<MissingNvenc>(); });
  });
  const testing::TempFolder folder;
  testing::SimulatedDevice device(1);
  Diagnostics heard;
  const std::string line =
      fmt::format("TestSignalGenerator width=64 height=48 maxFrames=50 ! VideoWriter path={}",
                  (folder / "o.mp4").string());
  const RunReport report =
      Pipeline(parse_line_pipeline(line),
               {.device = DeviceChoice::Cuda,
                .on_diagnostic = [&](const Diagnostic& diagnostic) { heard.push_back(diagnostic); },
                .registry = &registry,
                .accelerator = &device})
          .run();

  ASSERT_TRUE(report.succeeded());
  const auto encoder = std::ranges::find(report.steps, "VideoEncode", &StepReport::type);
  EXPECT_EQ(encoder->fell_back, 50);
  EXPECT_EQ(encoder->counters[Counter::RawDownloads], 50);
  EXPECT_EQ(report.steps.back().frames_in, 50);
  EXPECT_THAT(heard, Contains(Field(&Diagnostic::message, HasSubstr("NVENC does not open"))));
  EXPECT_TRUE(std::filesystem::exists(folder / "o.mp4"));
}

}  // namespace
}  // namespace framelane::video
