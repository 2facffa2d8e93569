// Resampling of 8-bit planes in 16-bit arithmetic, to within a fifth of a level, for planes that
// byte_resample.h does not take: those that shrink a lot, or have three channels. It filters down
// first, and turns a band of rows on its side so that filtering across takes whole vectors too.
#pragma once

#include <vector>

#include "modules/image/ops/cpu/filter_rows.h"

namespace framelane::ops::cpu {

inline constexpr int kMostBandTaps = 48;
inline constexpr size_t kNarrowestBandInput = 64;
inline constexpr size_t kNarrowestBandOutput = 16;

/// A table's weights in 1/16384, each twice in a word. Those of one position keep their sum.
std::vector<uint32_t> doubled_weights(const FilterTable& table);

struct FixedFilter {
  const FilterTable& table;
  const std::vector<uint32_t>& weights;
};

/// The planes have no alpha, and they and the filters are within the limits above, in samples.
void resample_in_bands(const PlaneView& in, FixedFilter columns, FixedFilter lines,
                       const PlaneView& out);

}  // namespace framelane::ops::cpu
