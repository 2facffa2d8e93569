// The vector code, in every instruction set that this processor has, against the plain definitions.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <random>

#include "modules/scan/cpu/cpu_ops.h"

namespace framelane::scan {
namespace {

class Vectors : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { choose(GetParam()); }
  void TearDown() override { choose(0); }

  static void choose(int64_t target) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }

  int pick(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  /// With white patches, which take a shorter way.
  Raster random_raster(Size size, int channels) {
    const Raster raster = raster_of(images_.emplace_back(ops_->create(size, channels)));
    for (int y = 0; y < size.height; ++y) {
      for (int at = 0; at < size.width * channels; ++at) {
        const bool is_white = (y / 9 + at / 70) % 3 == 0 && pick(0, 99) != 0;
        raster.at(0, y)[at] = is_white ? kWhiteLevel : pick(0, kWhiteLevel);
      }
    }
    return raster;
  }

  std::unique_ptr<PixelOps> ops_ = make_cpu_ops();

 private:
  std::mt19937 random_{7};
  std::vector<Payload> images_;
};

TEST_P(Vectors, WarpAsSamplingDefines) {
  for (int trial = 0; trial < 60; ++trial) {
    const int channels = trial % 4 == 0 ? 3 : 1;
    const Raster pixels = random_raster({pick(1, 150), pick(1, 30)}, channels);
    const WarpSource source{
        pixels, {pick(0, 4), pick(0, 4)}, {pixels.width + 4, pixels.height + 4}};
    const float angle = static_cast<float>(pick(-200, 200)) / 1000;
    const float scale = trial % 5 == 0 ? static_cast<float>(pick(3, 30)) / 10 : std::cos(angle);
    const Warp warp{pixels.width / 2.0F,
                    pixels.height / 2.0F,
                    scale,
                    scale,
                    std::sin(angle),
                    static_cast<Interpolation>(std::min(trial % 7, 2))};
    const Raster target = random_raster({pick(1, 170), pick(1, 36)}, channels);
    const Point corner{pick(-20, 3), pick(-8, 3)};
    ops_->warp(source, warp, target, corner);
    for (int y = corner.y; y < corner.y + target.height; ++y) {
      for (int at = 0; at < target.width * channels; ++at) {
        const int x = corner.x + at / channels;
        ASSERT_EQ(target.at(0, y - corner.y)[at],
                  sample(source, warp.interpolation, warp.source_x(x, y), warp.source_y(x, y),
                         at % channels))
            << "trial " << trial << " at " << x << "," << y;
      }
    }
  }
}

TEST_P(Vectors, MeasureAndConvertAsToneDefines) {
  for (int trial = 0; trial < 24; ++trial) {
    const Raster pixels = random_raster({pick(1, 200), pick(1, 300)}, trial % 2 == 0 ? 3 : 1);
    const auto tone = static_cast<Tone>(trial % 3);
    const int limit = trial < 4 ? trial / 2 * kWhiteLevel : pick(0, kWhiteLevel);
    const Grid whole{{0, pixels.width}, {0, pixels.height}};
    const BitPlane black = ops_->find_black(pixels, limit);
    const Raster bilevel = random_raster(pixels.size(), 1);
    const Raster converted = random_raster(pixels.size(), 4 - pixels.channels);
    ops_->threshold(pixels, bilevel, limit);
    ops_->copy(pixels, converted);
    uint32_t darkness = 0;
    uint32_t count = 0;
    for (int at = 0; at < pixels.width * pixels.height; ++at) {
      const int x = at % pixels.width;
      const int y = at / pixels.width;
      const int level = tone_of(pixels.at(x, y), pixels.channels, tone);
      const int mean = tone_of(pixels.at(x, y), pixels.channels, Tone::Mean);
      darkness += kWhiteLevel - level;
      count += level <= limit ? 1 : 0;
      ASSERT_EQ(black.test(x, y), mean <= limit);
      ASSERT_EQ(*bilevel.at(x, y), mean < limit ? 0 : kWhiteLevel);
      ASSERT_EQ(converted.at(x, y)[converted.channels - 1], mean);
    }
    EXPECT_EQ(ops_->tally(pixels, whole, {.tone = tone})[0], darkness);
    EXPECT_EQ(ops_->tally(pixels, whole, {tone, limit})[0], count);
  }
}

std::vector<int64_t> supported_targets() {
  std::vector<int64_t> targets;
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    // With a set that was not compiled, the portable one stands in.
    targets.push_back((left & -left) | HWY_EMU128 | HWY_SCALAR);
  }
  return targets;
}

INSTANTIATE_TEST_SUITE_P(InstructionSets, Vectors, ::testing::ValuesIn(supported_targets()));

}  // namespace
}  // namespace framelane::scan
