// Vector loops over one row of pixels. None reads or writes past `count` pixels.
#pragma once

#include <cstdint>

#include "modules/scan/kernel/raster.h"

namespace framelane::scan::cpu {

void tones_of_rgb(const Byte* rgb, int count, Tone tone, Byte* tones);
void rgb_of_gray(const Byte* levels, int count, Byte* rgb);
/// 0 where a level is below `limit`, else 255.
void threshold_levels(const Byte* levels, int count, int limit, Byte* out);
/// A row of a BitPlane, which marks the levels up to `limit`.
void mark_levels(const Byte* levels, int count, int limit, uint64_t* words);

/// The most rows that one call may sum.
inline constexpr int kRowsPerSum = 256;

/// Sets each of `sums` to the darkness (255 - level) in its column of a grey raster.
void sum_darkness(Raster gray, uint16_t* sums);
/// Sets each of `sums` to the number of levels up to `limit` in its column of a grey raster.
void count_levels(Raster gray, int limit, uint16_t* sums);
uint32_t total_of(const uint16_t* sums, int count);

/// The number of columns that sum_strip() takes.
inline constexpr int kStripWidth = 64;

/// Sets kStripWidth `sums` to the darkness in that many columns from each of `count` `starts`.
void sum_strip(const Byte* const* starts, int count, uint16_t* sums);

}  // namespace framelane::scan::cpu
