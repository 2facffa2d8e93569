#include "pixel_suite.h"

#include <limits>

#include "render/upload_ring.h"

namespace framelane::render::test {

std::string layout_name(const testing::TestParamInfo<SuiteCase>& info) {
  return to_string(info.param.layout);
}

void PrintTo(const SuiteCase& suite_case, std::ostream* out) {
  *out << to_string(suite_case.layout);
}

void PixelSuite::SetUp() {
  try {
    rig_ = GetParam().make_rig(target_);
  } catch (const Unavailable& reason) {
    GTEST_SKIP() << reason.what();
  }
}

void PixelSuite::resize(Size target) {
  target_ = target;
  rig_->resize(target);
}

std::string PixelSuite::compare(const VideoFrame& frame) {
  return difference(renderer().screenshot(), draw_reference(frame, target_));
}

std::string PixelSuite::render_and_compare(const VideoFrame& frame) {
  render(frame);
  return compare(frame);
}

namespace {

constexpr int kSlots = kRingSlots;

TEST_P(PixelSuite, IsBlackUntilTheFirstFrame) {
  EXPECT_EQ(difference(renderer().screenshot(), black_screenshot(target_)), "");
  renderer().redraw();
  EXPECT_EQ(difference(renderer().screenshot(), black_screenshot(target_)), "");
  EXPECT_EQ(renderer().statistics().frames, 0U);
  EXPECT_NE(renderer().device_name(), "");
}

TEST_P(PixelSuite, ShowsTheRedOfColourBars) {
  Picture picture(layout(), target_);
  picture.frame.matrix = Matrix::Bt709;
  picture.fill(layout() == PixelLayout::Rgba ? std::array<uint8_t, 4>{191, 0, 0, 255}
                                             : std::array<uint8_t, 4>{51, 109, 212});
  render(picture.frame);
  Screenshot red = black_screenshot(target_);
  for (size_t index = 0; index < red.rgba.size(); index += 4) red.rgba[index] = 191;
  EXPECT_EQ(difference(renderer().screenshot(), red), "");
}

TEST_P(PixelSuite, FollowsMatrixRangeAndChromaPosition) {
  Picture picture(layout(), target_);
  for (const Matrix matrix : {Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020}) {
    for (const Range range : {Range::Limited, Range::Full}) {
      for (const ChromaPosition chroma :
           {ChromaPosition::Left, ChromaPosition::Center, ChromaPosition::TopLeft}) {
        picture.frame.matrix = matrix;
        picture.frame.range = range;
        picture.frame.chroma = chroma;
        EXPECT_EQ(render_and_compare(picture.frame), "")
            << "matrix " << static_cast<int>(matrix) << ", range " << static_cast<int>(range)
            << ", chroma position " << static_cast<int>(chroma);
      }
    }
  }
}

TEST_P(PixelSuite, MirrorsTurnsAndStretches) {
  Picture picture(layout(), {37, 23});
  for (const double aspect : {1.0, 16.0 / 11, 0.4}) {
    for (int way = 0; way < 8; ++way) {
      picture.frame.pixel_aspect = aspect;
      picture.frame.quarter_turns = way % 4;
      picture.frame.mirrored = way >= 4;
      EXPECT_EQ(render_and_compare(picture.frame), "")
          << "aspect " << aspect << ", turns " << way % 4 << ", mirrored " << (way >= 4);
    }
  }
}

TEST_P(PixelSuite, TurnsClockwiseAfterMirroring) {
  resize({32, 32});
  Picture picture(layout(), target_);
  picture.fill(layout() == PixelLayout::Rgba ? std::array<uint8_t, 4>{0, 0, 0, 255}
                                             : std::array<uint8_t, 4>{16, 128, 128});
  picture.bytes[0][0] = 255;
  picture.frame.quarter_turns = 1;
  const auto red_at = [&](int x, int y) { return renderer().screenshot().rgba[4 * (32 * y + x)]; };
  render(picture.frame);
  EXPECT_GE(red_at(31, 0), 253);
  picture.frame.mirrored = true;
  render(picture.frame);
  EXPECT_GE(red_at(31, 31), 253);
}

TEST_P(PixelSuite, TakesOddAndTinySizes) {
  for (const Size size :
       {Size{1, 1}, {2, 2}, {1, 7}, {7, 1}, {3, 5}, {63, 47}, {257, 3}, {1, 999}}) {
    Picture picture(layout(), size, size.width);
    EXPECT_EQ(render_and_compare(picture.frame), "") << to_string(size);
    picture.frame.chroma = ChromaPosition::TopLeft;
    EXPECT_EQ(render_and_compare(picture.frame), "") << to_string(size);
  }
}

TEST_P(PixelSuite, SkipsThePaddingOfRows) {
  for (const int padding : {1, 3, 64, 451}) {
    EXPECT_EQ(render_and_compare(Picture(layout(), {61, 45}, padding, padding).frame), "")
        << padding << " bytes";
  }
}

TEST_P(PixelSuite, ScalesUpAndDown) {
  for (const Size size : {Size{16, 12}, {128, 96}, {200, 90}, {50, 170}, {1921, 1081}}) {
    EXPECT_EQ(render_and_compare(Picture(layout(), size).frame), "") << to_string(size);
  }
}

TEST_P(PixelSuite, ChangesLayoutAndSizeBetweenFrames) {
  const PixelLayout layouts[] = {layout(), PixelLayout::Nv12, PixelLayout::Rgba,
                                 PixelLayout::Yuv420p};
  for (int index = 0; index < 6 * kSlots; ++index) {
    const Picture picture(layouts[index % 4], {20 + index % 5 * 17, 70 - index % 3 * 21}, index);
    render(picture.frame);
    if (index % 3 != 2) continue;
    EXPECT_EQ(compare(picture.frame), "") << "frame " << index;
    const std::string backend = renderer().statistics().backend;
    EXPECT_TRUE(backend.starts_with(to_string(picture.frame.layout))) << backend;
  }
}

TEST_P(PixelSuite, RedrawsAfterResizingWithoutTheFrame) {
  Picture picture(layout(), {40, 30});
  const Picture copy(layout(), {40, 30});
  render(picture.frame);
  picture.fill({});
  for (const Size size : {Size{33, 71}, {150, 41}, {1, 1}, {64, 48}}) {
    resize(size);
    renderer().redraw();
    EXPECT_EQ(compare(copy.frame), "") << to_string(size);
  }
  EXPECT_EQ(renderer().statistics().frames, 1U);
}

TEST_P(PixelSuite, KeepsTheLatestFrameWhileMinimised) {
  const Picture before(layout(), {40, 30}, 1), during(layout(), {30, 40}, 2);
  render(before.frame);
  renderer().resize({0, 0});
  for (int index = 0; index <= kSlots; ++index) render(during.frame);
  renderer().redraw();
  EXPECT_TRUE(renderer().screenshot().rgba.empty());
  resize(target_);
  renderer().redraw();
  EXPECT_EQ(compare(during.frame), "");
}

TEST_P(PixelSuite, ReusesItsSlotsWithoutAllocating) {
  int seed = 0;
  const auto render_burst = [&](int count) {
    for (int index = 1; index < count; ++index) {
      render(Picture(layout(), target_, ++seed).frame);
      if (seed % 3 == 0) renderer().redraw();
    }
    return render_and_compare(Picture(layout(), target_, ++seed).frame);
  };
  EXPECT_EQ(render_burst(2 * kSlots), "");
  const uint64_t allocations = renderer().statistics().allocations;
  EXPECT_GT(allocations, 0U);
  for (int count = kSlots; count <= 2 * kSlots + 1; ++count) EXPECT_EQ(render_burst(count), "");
  renderer().wait_until_idle();
  EXPECT_EQ(renderer().statistics().allocations, allocations);
}

TEST_P(PixelSuite, CountsUploadsFromTheHostOnly) {
  const Picture picture(layout(), {10, 6}, 0, 5);
  const VideoFrame frame = rig_->place(picture.frame);
  ASSERT_TRUE(renderer().supports(frame.layout, frame.memory));
  renderer().render(frame);
  renderer().render(frame);
  renderer().redraw();
  const RenderStatistics statistics = renderer().statistics();
  const uint64_t uploads = frame.memory == Memory::Host ? 2 : 0;
  EXPECT_EQ(statistics.frames, 2U);
  EXPECT_EQ(statistics.uploads, uploads);
  EXPECT_EQ(statistics.upload_bytes, uploads * (layout() == PixelLayout::Rgba ? 240 : 90));
}

TEST_P(PixelSuite, RefusesBadFramesAndCarriesOn) {
  const Picture picture(layout(), {40, 30});
  const VideoFrame good = rig_->place(picture.frame);
  renderer().render(good);

  const int last = plane_count(layout()) - 1;
  const auto refusal = [&](const std::function<void(VideoFrame&)>& spoil) -> std::string {
    VideoFrame frame = good;
    spoil(frame);
    try {
      renderer().render(frame);
    } catch (const RenderError& error) {
      return error.what();
    }
    return "accepted";
  };
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const std::pair<std::string, const char*> refusals[] = {
      {refusal([](VideoFrame& frame) { frame.size.width = 0; }), "0x30"},
      {refusal([](VideoFrame& frame) { frame.size.height = -2; }), "40x-2"},
      {refusal([](VideoFrame& frame) { frame.size.height = kMaxSide + 1; }), "40x16385"},
      {refusal([&](VideoFrame& frame) { frame.planes[last].data = nullptr; }), "no data"},
      {refusal([&](VideoFrame& frame) { frame.planes[last].stride = 19; }), "stride of 19"},
      {refusal([](VideoFrame& frame) { frame.quarter_turns = 4; }), "turns is 4"},
      {refusal([](VideoFrame& frame) { frame.quarter_turns = -1; }), "turns is -1"},
      {refusal([](VideoFrame& frame) { frame.pixel_aspect = 0; }), "aspect"},
      {refusal([](VideoFrame& frame) { frame.pixel_aspect = kNan; }), "aspect"},
      {refusal([](VideoFrame& frame) { frame.matrix = Matrix{7}; }), "matrix is 7"},
      {refusal([](VideoFrame& frame) { frame.layout = PixelLayout{9}; }), "layout"},
  };
  for (const auto& [message, expected] : refusals) {
    EXPECT_NE(message.find(expected), std::string::npos) << message << " lacks " << expected;
  }
  EXPECT_THROW(renderer().resize({-1, 10}), RenderError);
  EXPECT_THROW(renderer().resize({kMaxSide + 1, 10}), RenderError);

  renderer().redraw();
  EXPECT_EQ(compare(picture.frame), "");
  EXPECT_EQ(renderer().statistics().frames, 1U);
}

}  // namespace
}  // namespace framelane::render::test
