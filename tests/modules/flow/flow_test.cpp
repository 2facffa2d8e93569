#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "framelane/registry.h"
#include "support/recording_context.h"

namespace framelane {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using testing::RecordingContext;
using Given = std::map<std::string, std::string>;
using Bytes = std::vector<uint8_t>;

const ModuleSchema& schema_of(std::string_view type) { return *Registry::shared().find(type); }

Properties complete(std::string_view type, const Given& given) {
  Properties properties;
  for (const auto& [name, value] : given) properties.set(name, value);
  return schema_of(type).complete(properties);
}

std::unique_ptr<Step> make(std::string_view type, const Given& given = {}) {
  return std::move(schema_of(type).create({.properties = complete(type, given)}).front());
}

/// At most 100 frames.
std::vector<Frame> drain(std::string_view type, const Given& given) {
  const std::unique_ptr<Step> source = make(type, given);
  RecordingContext context;
  while (context.frames.size() < 100 && source->produce(context)) {
  }
  return context.frames;
}

std::vector<Frame> generate(const std::string& pattern, int width, int height) {
  return drain("TestSignalGenerator", {{"pattern", pattern},
                                       {"width", std::to_string(width)},
                                       {"height", std::to_string(height)},
                                       {"maxFrames", "3"}});
}

Bytes row(const Frame& frame, int plane, int y) {
  const ImageView image = frame->payload.image();
  return {image.planes[plane].row(y), image.planes[plane].row(y) + image.format.row_bytes(plane)};
}

Bytes packed(const Frame& frame) {
  Bytes bytes;
  for (int plane = 0; plane < 3; ++plane) {
    for (int y = 0; y < frame->payload.image().format.plane_height(plane); ++y) {
      std::ranges::copy(row(frame, plane, y), std::back_inserter(bytes));
    }
  }
  return bytes;
}

TEST(TestSignalGenerator, GradientCountsRunsAcrossPlanesAndFrames) {
  for (const auto& [width, height] : {std::pair{6, 202}, {8, 4}, {5, 3}, {1, 1}}) {
    uint8_t counter = 0;
    for (const Frame& frame : generate("GRADIENT", width, height)) {
      const Bytes actual = packed(frame);
      Bytes expected;
      while (expected.size() < actual.size()) expected.insert(expected.end(), width, counter++);
      expected.resize(actual.size());
      EXPECT_EQ(actual, expected) << width << 'x' << height;
    }
  }
}

TEST(TestSignalGenerator, Checkerboard) {
  const Frame frame = generate("checkerboard", 8, 16).back();
  EXPECT_THAT(row(frame, 0, 1), ElementsAre(235, 16, 235, 16, 235, 16, 235, 16));
  EXPECT_THAT(row(frame, 0, 2), ElementsAre(16, 235, 16, 235, 16, 235, 16, 235));
  EXPECT_THAT(row(frame, 1, 0), Each(128));
  EXPECT_THAT(row(frame, 2, 7), Each(128));
}

TEST(TestSignalGenerator, ColorBarsGiveTheRemainderToTheLast) {
  EXPECT_THAT(row(generate("2", 10, 2).back(), 0, 1),
              ElementsAre(235, 210, 170, 145, 106, 81, 41, 16, 16, 16));
  const Frame frame = generate("COLOR_BARS", 18, 2).back();
  EXPECT_THAT(row(frame, 1, 0), ElementsAre(128, 16, 166, 54, 202, 90, 240, 128, 128));
  EXPECT_THAT(row(frame, 2, 0), ElementsAre(128, 146, 16, 34, 222, 240, 110, 128, 128));
}

TEST(TestSignalGenerator, Grid) {
  const Frame frame = generate("GRID", 12, 16).back();
  EXPECT_THAT(row(frame, 0, 13), Each(16));
  EXPECT_THAT(row(frame, 0, 14), ElementsAre(16, 16, 184, 16, 16, 198, 16, 16, 212, 16, 16, 226));
  EXPECT_THAT(row(frame, 1, 7), ElementsAre(100, 100, 100, 156, 156, 156));
  EXPECT_THAT(row(frame, 2, 3), Each(100));
  EXPECT_THAT(row(frame, 2, 4), Each(156));
}

TEST(TestSignalGenerator, StillPatternsStayInRangeAtTinyAndOddSizes) {
  for (const char* pattern : {"1", "2", "3"}) {
    for (int side = 1; side < 20; ++side) {
      const auto [low, high] = std::ranges::minmax(packed(generate(pattern, side, 20 - side)[0]));
      EXPECT_TRUE(low >= 16 && high <= 240) << pattern << ' ' << side;
    }
  }
}

TEST(TestSignalGenerator, DescribesItsFrames) {
  const Given given{{"maxFrames", "4"}, {"fps", "25"}};
  const std::vector<Frame> frames = drain("TestSignalGenerator", given);
  ASSERT_EQ(frames.size(), 4);
  EXPECT_EQ(frames[3]->info.index, 3);
  EXPECT_EQ(frames[3]->info.timestamp_ns, 120'000'000);
  EXPECT_EQ(frames[3]->info.duration_ns, 40'000'000);
  const ImageFormat format{PixelFormat::Yuv420p, 640, 480, ColorMatrix::Bt601, ColorRange::Limited};
  EXPECT_EQ(frames[3]->payload.image().format, format);
  const Facts facts =
      schema_of("TestSignalGenerator").probe(complete("TestSignalGenerator", given));
  EXPECT_EQ(std::tuple(facts.width, facts.height, *facts.frame_count), std::tuple(640, 480, 4U));
}

TEST(NullSource, SendsItsCountOrNeverEnds) {
  const std::vector<Frame> frames = drain("NullSource", {{"count", "3"}});
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(frames[2]->info.index, 2);
  EXPECT_EQ(frames[2]->payload.kind(), FrameKind::Empty);
  EXPECT_EQ(drain("NullSource", {}).size(), 100);
}

TEST(StatSink, CountsFramesAndBytes) {
  const std::unique_ptr<Step> sink = make("StatSink");
  RecordingContext context;
  for (const Frame& frame : generate("GRID", 4, 2)) sink->process(frame, context);
  sink->finish(context);
  EXPECT_EQ(context.counts["frames"], 3);
  EXPECT_EQ(context.counts["bytes"], 36);
  EXPECT_EQ(context.reports.size(), 1);
}

TEST(PassThrough, IdentityAndACopyWithNoDeviceSendTheSameFrame) {
  const Frame frame = generate("GRID", 4, 2).front();
  RecordingContext context;
  make("Identity")->process(frame, context);
  make("CudaMemCopy", {{"kind", "HostToDevice"}})->process(frame, context);
  EXPECT_THAT(context.frames, ElementsAre(frame, frame));
}

TEST(CudaMemCopy, PinsFollowTheDirection) {
  const auto memories = [](const Given& given) {
    Pins pins = schema_of("CudaMemCopy").pins;
    schema_of("CudaMemCopy").configure(complete("CudaMemCopy", given), pins);
    return std::pair(pins.inputs[0].memory, pins.outputs[0].memory);
  };
  using enum PinMemory;
  EXPECT_EQ(memories({{"kind", "HostToDevice"}}), std::pair(Host, CudaDevice));
  EXPECT_EQ(memories({{"kind", "DeviceToHost"}}), std::pair(CudaDevice, HostPinned));
  EXPECT_EQ(memories({{"kind", "DeviceToDevice"}}), std::pair(CudaDevice, CudaDevice));
  EXPECT_EQ(memories({{"kind", "DeviceToHost"}, {"content", "false"}}), std::pair(Any, Any));
}

}  // namespace
}  // namespace framelane
