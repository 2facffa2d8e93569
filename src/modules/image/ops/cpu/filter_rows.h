// The vectorised row kernels of the resizing and blurring filters. Float rows hold levels, with
// colour multiplied by alpha where there is alpha. Inputs and outputs never overlap.
#pragma once

#include <span>
#include <vector>

#include "modules/image/ops/cpu/plane_view.h"

namespace framelane::ops::cpu {

struct WeightedRow {
  const uint8_t* row;
  float weight;
};

/// Output position i is the sum of `taps` input positions from first[i], each times its weight.
struct FilterTable {
  int taps = 0;
  std::vector<int> first;
  std::vector<float> weights;
};

/// The weighted sum of some rows of `plane`.
void sum_rows(const PlaneView& plane, std::span<const WeightedRow> rows, float* out);

/// Rounds `levels` into row `y` of `plane`.
void store_row(const float* levels, const PlaneView& plane, int y);

/// out[i] is the sum of weights[k] * in[i + k * step].
void convolve_row(const float* in, size_t step, std::span<const float> weights, size_t count,
                  float* out);

/// Rows that are filtered together, so that a pixel of any channel count fills a vector.
inline constexpr int kBandRows = 4;

/// kBandRows scratch rows, each padded(samples) long, and as much room again to work in.
struct Band {
  float* data;
  size_t samples;

  static size_t floats(size_t samples) { return 2 * kBandRows * padded(samples); }
  float* row(int index) const { return data + index * padded(samples); }
  float* workspace() const { return row(kBandRows); }
};

/// Filters each row of `in` along its length.
void resample_band(const Band& in, const FilterTable& table, int channels, const Band& out);

/// `count` pixels of one to three channels, each the mean of two from each of the rows.
void halve_rows(const uint8_t* upper, const uint8_t* lower, size_t count, int channels, Depth depth,
                uint8_t* out);

// A symmetric filter on 8-bit samples in 16-bit arithmetic. `weights` run from the centre outwards,
// in 1/32768; the samples between the passes are in 1/64 of a level.
inline constexpr int kMaxFixedRadius = 7;
inline constexpr size_t kMinFixedSamples = 32;

/// `rows` are the 2 * radius + 1 rows around the output's.
void blur_down_fixed(const uint8_t* const* rows, std::span<const int16_t> weights, size_t count,
                     int16_t* out);
/// Reads radius * step samples before and after `in`'s `count`.
void blur_across_fixed(const int16_t* in, ptrdiff_t step, std::span<const int16_t> weights,
                       size_t count, uint8_t* out);

}  // namespace framelane::ops::cpu
