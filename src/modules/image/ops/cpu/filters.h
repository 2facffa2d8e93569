// Resizing and blurring, a plane at a time.
#pragma once

#include <span>

#include "modules/image/ops/cpu/plane_view.h"
#include "modules/image/ops/fragments/resize_fragment.h"

namespace framelane::ops::cpu {

/// The `weight` function of one of the filters in resize_fragment.h.
using FilterWeight = float (*)(const kernel::ResizeAxis&, int distance);

/// The fastest may be a fifth of a level from floating point.
enum class Arithmetic { Float, Fastest };

void resample_plane(const PlaneView& in, const kernel::ResizeAxis& across,
                    const kernel::ResizeAxis& down, FilterWeight weight, const PlaneView& out,
                    Arithmetic arithmetic);

/// Averages blocks of two by two. The plane has no alpha.
void halve_plane(const PlaneView& in, const PlaneView& out);

/// A symmetric, separable filter with mirrored borders. `weights` run from the centre outwards.
void blur_plane(const PlaneView& in, std::span<const float> weights, const PlaneView& out);

}  // namespace framelane::ops::cpu
