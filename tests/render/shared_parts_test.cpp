#include <gtest/gtest.h>

#include <cstring>

#include "reference.h"
#include "render/backend_table.h"
#include "render/plane_copier.h"
#include "render/shader_constants.h"

namespace framelane::render::test {
namespace {

TEST(BackendTable, MakesEachBackendOnceAndOnFirstUse) {
  BackendTable<int> table;
  int made = 0;
  for (const Memory memory : {Memory::Host, Memory::Cuda}) {
    table.add(PixelLayout::Nv12, memory, [&] { return std::make_unique<int>(++made); });
  }
  EXPECT_TRUE(table.supports(PixelLayout::Nv12, Memory::Cuda));
  EXPECT_FALSE(table.supports(PixelLayout::Rgba, Memory::Cuda));
  EXPECT_EQ(made, 0);
  EXPECT_EQ(table.select({PixelLayout::Nv12, Memory::Cuda}), 1);
  EXPECT_EQ(table.select({PixelLayout::Nv12, Memory::Host}), 2);
  EXPECT_EQ(table.select({PixelLayout::Nv12, Memory::Cuda}), 1);
  EXPECT_THROW(table.select({PixelLayout::Rgba}), RenderError);
}

TEST(UploadRing, WaitsForTheLastUseOfASlotBeforeReusingIt) {
  UploadRing<int> ring;
  std::vector<uint64_t> waits;
  const auto wait = [&](uint64_t value) { waits.push_back(value); };
  for (size_t slot = 1; slot <= kRingSlots; ++slot) {
    ring.advance(wait) = static_cast<int>(slot);
    ring.hold_until(10 * slot);
    ring.hold_until(10 * slot + 1);
  }
  EXPECT_TRUE(waits.empty());
  EXPECT_EQ(ring.advance(wait), 1);
  EXPECT_EQ(ring.advance(wait), 2);
  EXPECT_EQ(waits, (std::vector<uint64_t>{11, 21}));
}

TEST(UploadLayout, AlignsRowsAndPlanes) {
  const UploadLayout layout(PixelLayout::Nv12, {257, 3}, 256, 1024);
  EXPECT_EQ(layout.count, 2);
  EXPECT_EQ(layout.planes[0].pitch, 512U);
  EXPECT_EQ(layout.planes[1].offset, 2048U);
  EXPECT_EQ(layout.bytes, 2048U + 2 * 512);
  EXPECT_EQ(layout.pixel_bytes, 257U * 3 + 258 * 2);
}

TEST(PlaneCopier, CopiesEveryRowWithSeveralThreads) {
  PlaneCopier copier(4);
  for (const Size size : {Size{2049, 1401}, {5, 3}}) {
    Picture picture(PixelLayout::Yuv420p, size, 0, 3);
    VideoFrame& frame = picture.frame;
    FramePlane& bottom_up = frame.planes[0];
    bottom_up = {bottom_up.data + (size.height - 1) * bottom_up.stride, -bottom_up.stride};
    check_frame(frame);
    for (const size_t alignment : {1, 256, 1, 16, 256, 4}) {
      const UploadLayout layout(frame.layout, size, alignment, alignment);
      std::vector<uint8_t> buffer(layout.bytes);
      copier.copy(frame, layout, buffer.data());
      for (int index = 0; index < layout.count; ++index) {
        const UploadPlane& to = layout.planes[index];
        const FramePlane& from = frame.planes[index];
        for (int row = 0; row < to.shape.size.height; ++row) {
          ASSERT_EQ(std::memcmp(&buffer[to.offset + row * to.pitch], from.data + row * from.stride,
                                to.shape.row_bytes()),
                    0);
        }
      }
    }
  }
}

TEST(Viewport, FitsAnamorphicAndTurnedFrames) {
  VideoFrame frame{.size = {720, 576}, .pixel_aspect = 64.0 / 45};
  EXPECT_EQ(fit_viewport(frame, {1920, 1200}).size, (Size{1920, 1080}));
  EXPECT_EQ(fit_viewport(frame, {1920, 1200}).y, 60);
  frame.quarter_turns = 3;
  EXPECT_EQ(fit_viewport(frame, {1920, 1200}).size, (Size{675, 1200}));
}

TEST(Reference, ToleratesTwoLevelsAndNoMore) {
  Screenshot shot = black_screenshot({2, 2});
  shot.rgba[5] = 2;
  EXPECT_EQ(difference(shot, black_screenshot({2, 2})), "");
  shot.rgba[5] = 3;
  EXPECT_NE(difference(shot, black_screenshot({2, 2})), "");
}

}  // namespace
}  // namespace framelane::render::test
