// Test pictures in host memory, and how far two of them are apart.
#pragma once

#include <random>

#include "framelane/frame.h"

namespace framelane::testing {

using Random = std::mt19937;

/// From `low` to `high`, both included. The same with every standard library.
int between(Random& random, int low, int high);

/// Every sample is independent, and one in four is at an end of its range, so a shift, a wrong
/// border or a missed clamp changes results by tens of levels.
Payload noise(const ImageFormat& format, Random& random);
/// Slow waves, which JPEG keeps well. For 8-bit packed formats.
Payload waves(const ImageFormat& format, int phase);

/// The largest difference between samples, in 8-bit levels; infinite if the formats differ. Colour
/// is compared premultiplied, since under little alpha it is the quotient of two small numbers.
double largest_difference(const ImageView& a, const ImageView& b);
/// In decibels. For pictures of one 8-bit format.
double psnr(const ImageView& a, const ImageView& b);

}  // namespace framelane::testing
