#pragma once

#include "framelane/image_view.h"
#include "modules/vision/draw/kernel/canvas.h"
#include "modules/vision/draw/kernel/scene.h"

namespace framelane::draw {

/// The picture may be in any memory. Throws Error for a Bayer mosaic.
Canvas canvas_of(const ImageView& picture);

/// On the CPU. Visits only the cells near what is painted.
void paint(const Primitive& primitive, const unsigned char* masks, const Canvas& canvas);
void paint(const Scene& scene, const Canvas& canvas);

}  // namespace framelane::draw
