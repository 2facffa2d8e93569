// The docs' C++ samples. tests/e2e/test_doc_samples.py checks that the pages have the same text.

#include <gtest/gtest.h>

#include <thread>

#include "framelane/frame_port.h"
#include "framelane/manifest.h"
#include "framelane/module.h"
#include "framelane/pipeline.h"
#include "support/temp_folder.h"

extern "C" double dequantise_mla_output(const FramelaneManifestAccessor* manifest, int q);

namespace framelane {
namespace {

/// What comes out of `line`, which has no sink, after `prepare`.
std::vector<Frame> frames_of(const std::string& line,
                             const std::function<void(Pipeline&)>& prepare = {}) {
  Pipeline pipeline(parse_line_pipeline(line + " ! ExternalSinkModule id=out"),
                    {.device = DeviceChoice::Cpu});
  if (prepare) prepare(pipeline);
  const auto out = pipeline.port("out");
  std::jthread runner([&] { EXPECT_TRUE(pipeline.run().succeeded()); });
  std::vector<Frame> frames;
  while (Frame frame = out->pop()) frames.push_back(std::move(frame));
  return frames;
}

int first_level(const ImageView& image) { return *image.planes[0].row(0); }

TEST(DocSamples, Control) {
  const std::string signal =
      "TestSignalGenerator pattern=GRADIENT width=16 height=16 maxFrames=103 ! Convert format=gray";
  const std::vector<Frame> frames =
      frames_of(signal + " ! Adjust ! Valve noOfFramesToCapture=0", [](Pipeline& pipeline) {
        pipeline.set("adjust", "brightness", 40.0);
        pipeline.send("valve", {.name = "open"}, /*at_frame=*/100);
      });
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(first_level(frames[0]->payload.image()),
            first_level(frames_of(signal)[100]->payload.image()) + 40);
}

TEST(DocSamples, Ports) {
  std::vector<Payload> pictures;
  for (const Frame& frame : frames_of("TestSignalGenerator width=32 height=16 maxFrames=5"))
    pictures.push_back(frame->payload);
  std::vector<int> widths;
  const auto use = [&](const ImageView& image) { widths.push_back(image.format.width); };

  Pipeline pipeline(
      parse_line_pipeline("ExternalSourceModule id=in ! Blur ! ExternalSinkModule id=out"));
  const auto in = pipeline.port("in");
  const auto out = pipeline.port("out");
  std::jthread runner([&] { pipeline.run(); });
  std::jthread feeder([&] {
    for (const Payload& picture : pictures) in->push(make_frame({.payload = picture}));
    in->close();
  });
  while (const Frame frame = out->pop()) use(frame->payload.image());

  EXPECT_EQ(widths, std::vector(5, 32));
}

#ifdef FRAMELANE_HAVE_VIDEO
TEST(DocSamples, Seek) {
  const testing::TempFolder tree;
  Pipeline recording(
      parse_line_pipeline("TestSignalGenerator width=64 height=48 maxFrames=60 ! "
                          "Mp4WriterSink start=2025-12-25T18:01:59 baseFolder=" +
                          tree.path().string()));
  ASSERT_TRUE(recording.run().succeeded());

  const std::string reader = "Mp4ReaderSource id=reader videoPath=" + tree.path().string();
  const std::vector<Frame> frames = frames_of(reader + " ! Flip", [](Pipeline& pipeline) {
    Command seek{"seek"};
    seek.arguments.set("time", std::string("2025-12-25T18:02"));
    pipeline.send("reader", seek);
  });
  EXPECT_EQ(frames.size(), 30);
}
#endif

TEST(DocSamples, Manifest) {
  const Pipeline pipeline(
      parse_line_pipeline("TestSignalGenerator ! Preprocess width=8 height=8 ! "
                          "Quantize id=mla q_scale=4 q_zp=3 ! StatSink"));
  EXPECT_EQ(dequantise_mla_output(make_manifest(pipeline.plan())->accessor(), 13), 2.5);
}

class CountBytes final : public Step {
  void process(Frame frame, StepContext& context) override {
    context.count_named("bytes", packed_bytes(frame->payload.format));
    context.emit(std::move(frame));
  }
};

TEST(DocSamples, GeneralStep) {
  Registry registry;
  registry.add_installed();
  registry.add({
      .name = "CountBytes",
      .help = "Counts the bytes that pass.",
      .pins = {.inputs = {{.name = "input"}}, .outputs = {{.name = "output"}}},
      .create = [](const StepSetup&) { return make_stages(std::make_unique<CountBytes>()); },
  });
  Pipeline pipeline(parse_line_pipeline(
                        "TestSignalGenerator width=8 height=4 maxFrames=2 ! CountBytes ! StatSink"),
                    {.registry = &registry});
  EXPECT_EQ(pipeline.run().steps.at(1).named_counters.at("bytes"), 2 * 8 * 4 * 3 / 2);
}

}  // namespace
}  // namespace framelane
