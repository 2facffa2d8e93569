// Moving pixels about, a plane at a time. Colours are in the plane's own channel order.
#pragma once

#include "modules/image/ops/cpu/plane_view.h"
#include "modules/image/ops/fragments/resize_fragment.h"
#include "modules/image/ops/fragments/warp_fragment.h"

namespace framelane::ops::cpu {

void copy_plane(const PlaneView& in, const PlaneView& out);
void fill_plane(const kernel::Pixel& color, const PlaneView& out);
void reorient_plane(const PlaneView& in, Orientation orientation, const PlaneView& out);
void pick_nearest(const PlaneView& in, const kernel::ResizeAxis& across,
                  const kernel::ResizeAxis& down, const PlaneView& out);
void warp_plane(const PlaneView& in, const kernel::WarpRow& source_x,
                const kernel::WarpRow& source_y, bool linear, const kernel::Pixel& background,
                const PlaneView& out);

}  // namespace framelane::ops::cpu
