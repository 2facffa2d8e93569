// The decoder's step on simulated hardware that has one surface to spare.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>
#include <condition_variable>

#include "framelane/pipeline.h"
#include "modules/video/av/picture.h"
#include "modules/video/decode/decode_step.h"
#include "run/simulated_device.h"
#include "stand_in.h"
#include "support/temp_folder.h"

namespace framelane::video {
namespace {

class OneSpareSurface final : public HardwareSession {
 public:
  DecoderOptions attach(DecoderOptions options) override {
    options.adjust = [](AVCodecContext& context) {
      context.get_buffer2 = [](AVCodecContext* decoder, AVFrame* picture, int flags) {
        const int status = avcodec_default_get_buffer2(decoder, picture, flags);
        picture->hw_frames_ctx = av_buffer_allocz(1);
        return status;
      };
    };
    options.threads = 1;
    return options;
  }

  bool has_refused() const override { return false; }

  /// Ends the run where real hardware would hang.
  void wait_for_surfaces() override {
    std::unique_lock lock(use_->mutex);
    if (!use_->fell.wait_for(lock, std::chrono::seconds(30), [&] { return use_->count == 0; })) {
      throw FatalError("E900", "no surface came back");
    }
  }

  Payload share_surface(AvFrame picture, StepContext& context) override {
    Payload surface = Payload::allocate(format_of(*picture, PixelFormat::Yuv420p),
                                        context.device().pool(MemoryType::CudaDevice));
    const Buffer::Description description{.memory = MemoryType::CudaDevice,
                                          .data = surface.buffer->data(),
                                          .size = surface.buffer->size()};
    use_->add(1);
    surface.buffer = std::make_shared<Buffer>(
        description, [use = use_, memory = surface.buffer] { use->add(-1); });
    context.count_named("surfaces", 1);
    return surface;
  }

 private:
  struct Use {
    void add(int change) {
      const std::lock_guard lock(mutex);
      count += change;
      fell.notify_all();
    }

    std::mutex mutex;
    std::condition_variable fell;
    int count = 0;
  };

  std::shared_ptr<Use> use_ = std::make_shared<Use>();
};

class Surfaces : public ::testing::Test {
 protected:
  static constexpr int kFrames = 12;

  void SetUp() override {
    if (avcodec_find_encoder_by_name("libx264") == nullptr) GTEST_SKIP() << "FFmpeg lacks x264";
  }

  /// With B-frames, so that the decoder holds pictures back.
  std::string make_clip(const std::string& name) const {
    std::string path = (folder_ / name).string();
    const std::string line = fmt::format(
        "TestSignalGenerator width=64 height=48 maxFrames={} ! VideoWriter path={} "
        "encoder=libx264 options=bf=2",
        kFrames, path);
    EXPECT_TRUE(
        Pipeline(parse_line_pipeline(line), {.device = DeviceChoice::Cpu}).run().succeeded());
    return path;
  }

  /// How many pictures came in surfaces.
  static uint64_t decode(const std::string& source) {
    Registry registry;
    add_stand_in(registry, "VideoDecode", [](const StepSetup& setup) {
      return make_stages(make_decode_step(
          setup, [](const Track&) { return std::make_unique<OneSpareSurface>(); }));
    });
    testing::SimulatedDevice device(1);
    const RunReport report =
        Pipeline(parse_line_pipeline(source + " ! VideoDecode ! StatSink"),
                 {.device = DeviceChoice::Cuda, .registry = &registry, .accelerator = &device})
            .run();
    EXPECT_TRUE(report.succeeded());
    StepReport decoder = *std::ranges::find(report.steps, "VideoDecode", &StepReport::type);
    return decoder.named_counters["surfaces"];
  }

 private:
  testing::TempFolder folder_;
};

TEST_F(Surfaces, ComeBackWhenALoopTurns) {
  EXPECT_EQ(decode(fmt::format("VideoReader path={} loop=3", make_clip("a.mp4"))), 3 * kFrames);
}

TEST_F(Surfaces, ComeBackBetweenThePicturesOfOneFrame) {
  EXPECT_EQ(decode(fmt::format("FileReaderModule strFullFileNameWithPattern={} readLoop=false",
                               make_clip("a.h264"))),
            kFrames);
}

}  // namespace
}  // namespace framelane::video
