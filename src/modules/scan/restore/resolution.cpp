#include "modules/scan/restore/resolution.h"

namespace framelane::scan {
namespace {

/// Programs write 1, 72 or 96 when they do not know, so values below this need a likely page size.
constexpr double kLowestScannerDpi = 100;
constexpr double kLongestLikelyInches = 17.5;
constexpr double kShortestLikelyInches = 1;

constexpr double kA4LongInches = 11.69;
constexpr double kA4ShortInches = 8.27;
constexpr double kLowestEstimate = 50;
constexpr double kHighestEstimate = 600;

}  // namespace

Resolution believable_resolution(double stated_dpi, Size size) {
  const auto [short_side, long_side] = std::minmax(size.width, size.height);
  if (stated_dpi > 0) {
    const double inches = long_side / stated_dpi;
    const bool is_too_large = stated_dpi < kLowestScannerDpi && inches > kLongestLikelyInches;
    if (!is_too_large && inches >= kShortestLikelyInches) return {stated_dpi};
  }
  const double as_a4 = std::min(long_side / kA4LongInches, short_side / kA4ShortInches);
  return {std::clamp(std::round(as_a4), kLowestEstimate, kHighestEstimate)};
}

}  // namespace framelane::scan
