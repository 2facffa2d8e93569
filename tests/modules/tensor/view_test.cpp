#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "framelane/diagnostic.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::tensor {
namespace {

TensorSpec tiled(ElementType element, const Extents& extents, const Tiling& tiling) {
  return {.element = element,
          .shape = shape_of(extents, TensorLayout::ChannelsLast),
          .layout = TensorLayout::ChannelsLast,
          .tiling = tiling};
}

TEST(TensorView, PlacesTheTilesOfTheWorkedExample) {
  const TensorSpec spec = tiled(ElementType::I8, {1, 3, 5, 3}, {1, 2, 4, 3, 16});
  const kernel::TensorView view = view_of(spec);
  EXPECT_EQ(byte_size(spec), 80U);
  EXPECT_EQ(view.locate(0, 0, 0, 0).offset, 0U);
  EXPECT_EQ(view.locate(0, 0, 4, 0).offset, 32U);
  EXPECT_EQ(view.locate(0, 1, 4, 2).offset, 37U);
  EXPECT_EQ(view.locate(0, 2, 0, 0).offset, 48U);
  EXPECT_EQ(view.locate(0, 2, 4, 0).offset, 64U);
}

TEST(TensorView, WritesEveryByteOfRandomTilingsAndReadsThemBack) {
  std::mt19937 random(5);
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  for (int round = 0; round < 300; ++round) {
    const Extents size{up_to(3), up_to(6), up_to(6), up_to(40)};
    const int flags = up_to(3);
    const Tiling tiling{up_to(3),           up_to(7),  up_to(7), up_to(44),
                        (up_to(4) - 1) * 8, flags > 1, flags > 2};
    const TensorSpec spec = tiled(static_cast<ElementType>(round % 9), size, tiling);
    std::vector<uint8_t> zeros(byte_size(spec) + 8, 0);
    std::vector<uint8_t> ones(zeros.size(), 255);
    const int count = size.depth * size.height * size.width * size.channels;
    for (const bool reads : {false, true}) {
      for (int i = 0; i < count; ++i) {
        const int c = i % size.channels;
        const int x = i / size.channels % size.width;
        const int y = i / size.channels / size.width % size.height;
        const int z = i / size.channels / size.width / size.height;
        const auto value = static_cast<float>(i % 127);
        for (uint8_t* content : {zeros.data(), ones.data()}) {
          const kernel::TensorView view = view_of(spec, content);
          if (reads) {
            ASSERT_EQ(view.load(z, y, x, c), value) << round;
          } else {
            view.store(z, y, x, c, value);
            view.pad_after(z, y, x, c);
          }
        }
      }
    }
    for (size_t i = 0; i < zeros.size(); ++i) {
      ASSERT_EQ(zeros[i] == ones[i], i < zeros.size() - 8) << round << " at " << i;
    }
  }
}

TEST(TensorView, RefusesWhatCannotBe) {
  EXPECT_THROW(byte_size(TensorSpec{.shape = {1, -1, 4}}), Error);
  EXPECT_THROW(byte_size(TensorSpec{.shape = {int64_t{1} << 62, 4, 4}}), Error);
  EXPECT_THROW(byte_size(tiled(ElementType::I8, {1, 2, 2, 2}, {1, 0, 1, 1})), Error);
  EXPECT_THROW(byte_size(tiled(ElementType::I8, {1, 999, 999, 3}, {1, 1, 1, 1, 4096})), Error);
  EXPECT_THROW(view_of({.element = ElementType::I8, .quantisation = Quantisation{NAN, 0}}), Error);
}

}  // namespace
}  // namespace framelane::tensor
