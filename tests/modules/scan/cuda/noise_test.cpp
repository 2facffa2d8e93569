// The noise filter on the device must end where the CPU's sequential one does.

#include <algorithm>
#include <bitset>

#include "twins.h"

namespace framelane::scan::testing {
namespace {

constexpr int kWhite = 229;

class DeviceNoise : public TwinTest {
 protected:
  /// In colour, some ink is counted but is no candidate, as its brightest channel is white.
  Twin inked(Size size, int channels, const std::function<bool(int x, int y)>& has_ink) {
    return paint(size, channels, [&](int x, int y) {
      if (!has_ink(x, y)) return gray(pick(kWhite, kWhiteLevel));
      return chance(0.2) ? Color{{0, kWhiteLevel, 0}} : gray(pick(0, kWhite - 1));
    });
  }

  void expect_equal_removal(const Twin& page, int intensity) {
    SCOPED_TRACE(::testing::Message() << "intensity " << intensity);
    cpu_->remove_noise(page.host, kWhite, intensity);
    device_->remove_noise(page.device, kWhite, intensity);
    expect_equal(page);
  }
};

TEST_F(DeviceNoise, AtEveryDensity) {
  for_seeds(120, [&] {
    const double density = pick_real(0.01F, 0.45F);
    const Size size = chance(0.5) ? any_size() : Size{pick(250, 600), pick(30, 100)};
    const Twin page = inked(size, any_channels(), [&](int, int) { return chance(density); });
    expect_equal_removal(page, chance(0.4) ? 4 : pick(0, 20));
  });
}

TEST_F(DeviceNoise, InHalftones) {
  for_seeds(60, [&] {
    const Size period{pick(2, 7), pick(2, 7)};
    const int shear = pick(0, 3);
    std::bitset<64> pattern;
    for (size_t bit = 0; bit < pattern.size(); ++bit) pattern[bit] = chance(0.25);
    const Twin page = inked({pick(260, 400), pick(60, 130)}, 1, [&](int x, int y) {
      const int column = (x + y / period.height * shear) % period.width;
      return pattern.test(y % period.height * period.width + column);
    });
    expect_equal_removal(page, pick(2, 9));
  });
}

TEST_F(DeviceNoise, UpToTheHighestIntensity) {
  for_seeds(12, [&] {
    const Size size{pick(280, 330), pick(70, 110)};
    std::vector<Rect> blots(12);
    for (Rect& blot : blots) {
      blot = rect_at({pick(0, size.width), pick(0, size.height)}, {pick(1, 20), pick(1, 20)});
    }
    const Twin page = inked(size, any_channels(), [&](int x, int y) {
      return chance(0.004) ||
             std::ranges::any_of(blots, [&](Rect blot) { return blot.contains(x, y); });
    });
    expect_equal_removal(page, chance(0.5) ? 1000 : pick(30, 300));
  });
}

/// Dashes of two pixels, a pixel apart. Each can go only once the one above it has gone, so the
/// chain crosses far more tiles than there are rounds.
TEST_F(DeviceNoise, AlongAChainOfDependentRemovals) {
  constexpr Size kSize{20, 2000};
  const Twin page = inked(kSize, 1, [](int x, int y) { return x == 9 && y % 3 != 2; });
  expect_equal_removal(page, 2);
  EXPECT_EQ(*page.host.at(9, kSize.height - 1), kWhiteLevel);
}

}  // namespace
}  // namespace framelane::scan::testing
