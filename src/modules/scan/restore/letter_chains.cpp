#include "modules/scan/restore/letter_chains.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace framelane::scan {
namespace {

constexpr int kShortestChain = 6;
/// In letter heights. The gap lets a chain pass a space and a letter that descends.
constexpr double kBaselinePlay = 0.4;
constexpr double kWidestGap = 3;
constexpr double kLowestLetter = 0.6;

struct Foot {
  int band = 0;
  int left = 0;
  int right = 0;
};

/// Baselines are bands, which start at `phase` of their height.
int count_in_bands(std::span<const Rect> letters, double slope, double letter_height,
                   double phase) {
  std::vector<Foot> feet;
  for (const Rect box : letters) {
    if (box.height() < kLowestLetter * letter_height) continue;
    const double place = box.bottom - slope * (box.left + box.right) / 2;
    const double band = std::floor(place / (kBaselinePlay * letter_height) + phase);
    feet.push_back({static_cast<int>(band), box.left, box.right});
  }
  std::ranges::sort(feet, {}, [](Foot foot) { return std::pair(foot.band, foot.left); });
  int chained = 0;
  int length = 1;
  for (size_t next = 1; next <= feet.size(); ++next, ++length) {
    if (next < feet.size() && feet[next].band == feet[next - 1].band &&
        feet[next].left - feet[next - 1].right <= kWidestGap * letter_height) {
      continue;
    }
    if (length >= kShortestChain) chained += length;
    length = 0;
  }
  return chained;
}

}  // namespace

int count_chained_letters(std::span<const Rect> letters, double angle, double letter_height) {
  const double slope = std::tan(angle);
  return std::max(count_in_bands(letters, slope, letter_height, 0),
                  count_in_bands(letters, slope, letter_height, 0.5));
}

}  // namespace framelane::scan
