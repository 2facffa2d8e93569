#include "render/upload_ring.h"

namespace framelane::render {
namespace {

size_t round_up(size_t value, size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace

UploadLayout::UploadLayout(PixelLayout layout, Size size, size_t row_alignment,
                           size_t plane_alignment)
    : count(plane_count(layout)) {
  for (int index = 0; index < count; ++index) {
    UploadPlane& plane = planes[index];
    plane.shape = plane_shape(layout, size, index);
    plane.offset = round_up(bytes, plane_alignment);
    plane.pitch = round_up(plane.shape.row_bytes(), row_alignment);
    bytes = plane.offset + plane.pitch * plane.shape.size.height;
    pixel_bytes += plane.shape.row_bytes() * plane.shape.size.height;
  }
}

}  // namespace framelane::render
