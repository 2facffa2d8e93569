// Rows of 8-bit samples, with the same results as the arithmetic in kernel/.
//
// A *scratch* row is contiguous, and may be read and written up to kRowSlack past its end.
#pragma once

#include <array>
#include <cstdint>

#include "modules/overlay/kernel/levels.h"

namespace framelane::overlay::rows {

inline constexpr int kRowSlack = 128;

/// From a picture's samples, which are 1 to 4 bytes apart, to a contiguous row.
void gather(const uint8_t* samples, int step, int count, uint8_t* to);
/// The way back. The bytes between the samples keep their values.
void scatter(const uint8_t* from, int count, uint8_t* samples, int step);

// These take only scratch rows.

/// Writes each of `count` samples twice.
void repeat(const uint8_t* from, int count, uint8_t* to);
void mix(const Mix& weights, std::array<const uint8_t*, 3> in, int count, uint8_t* to);
/// As Stamp::weight_at.
void weigh(const uint8_t* alpha, int opacity, int count, uint16_t* weights);
/// As draw::blend.
void blend(const uint8_t* levels, const uint16_t* weights, int count, uint8_t* samples);
/// As ChromaSum, with two columns of two rows for each of `count` samples.
void blend_cells(std::array<const uint8_t*, 2> levels, std::array<const uint16_t*, 2> weights,
                 int count, uint8_t* samples);

}  // namespace framelane::overlay::rows
