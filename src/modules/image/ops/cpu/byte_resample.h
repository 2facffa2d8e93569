// Resampling of 8-bit planes in 16-bit arithmetic, to within a tenth of a level. It is several
// times as fast as floating point, and takes what video needs: enlarging, or shrinking by up to
// about 2.
#pragma once

#include <array>
#include <vector>

#include "modules/image/ops/cpu/filter_rows.h"

namespace framelane::ops::cpu {

inline constexpr int kMostByteTaps = 14;

/// Those of one output position in 1/16384, rounded so that their sum stays exact.
std::array<int16_t, kMostByteTaps> fixed_weights(const FilterTable& table, size_t position);

/// A horizontal filter, arranged for byte shuffles: each block of output samples takes each of its
/// taps from one window of input samples.
struct ShuffleTable {
  static constexpr size_t kBlock = 8;
  static constexpr size_t kWindow = 16;
  /// Two blocks are filtered at a time.
  static constexpr size_t kGroup = 2 * kBlock;

  int taps = 0;                  ///< Zero if the filter shrinks too much for this.
  std::vector<int> windows;      ///< For each block, where that of its first tap starts.
  std::vector<int16_t> picks;    ///< For each sample, the shuffle that moves it to a high byte.
  std::vector<int16_t> weights;  ///< By group, then tap, then sample.
};

ShuffleTable make_shuffle_table(const FilterTable& table, int channels);

/// The planes have no alpha and rows of kWindow samples or more; `lines` is within kMostByteTaps.
void resample_bytes(const PlaneView& in, const ShuffleTable& columns, const FilterTable& lines,
                    const PlaneView& out);

}  // namespace framelane::ops::cpu
