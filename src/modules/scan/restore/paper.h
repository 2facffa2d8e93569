#pragma once

#include <array>
#include <cstdint>

#include "modules/scan/kernel/raster.h"

namespace framelane::scan {

inline int level_at(const Raster& page, int x, int y) {
  return tone_of(page.at(x, y), page.channels, Tone::Mean);
}

/// How many pixels have each level.
class Histogram {
 public:
  void add(int level) { ++counts_[level]; }
  int64_t count(int from = 0, int to = kWhiteLevel) const;
  /// The level at or below which `share` of the pixels up to level `to` lie.
  int quantile(double share, int to = kWhiteLevel) const;

 private:
  std::array<int64_t, kWhiteLevel + 1> counts_{};
};

class MeanColor {
 public:
  void add(const Raster& page, int x, int y) {
    const Byte* pixel = page.at(x, y);
    for (int channel = 0; channel < 3; ++channel) {
      sums_[channel] += pixel[page.channels == 1 ? 0 : channel];
    }
    ++count_;
  }
  /// White if nothing was added.
  Color color() const;

 private:
  std::array<int64_t, 3> sums_{};
  int64_t count_ = 0;
};

/// The paper's colour, and the levels that tell other things from it.
struct Paper {
  Color color = gray(kWhiteLevel);
  int level = kWhiteLevel;
  int faint = 0;  ///< A pixel up to this level is visibly darker than the paper.
  int ink = 0;    ///< Half-way to the darkest print, and no more than `faint`.
  /// Whether much of what is not dark is near `level`, as on a page and unlike in a photograph.
  bool is_evident = true;
};

/// Takes the commonest of the page's light levels for the paper.
Paper measure_paper(const Raster& page);

}  // namespace framelane::scan
