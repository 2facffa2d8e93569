#include "render/d3d12/readback.h"

#include <cstring>

namespace framelane::render::d3d12 {

Screenshot Readback::read(Device& device, ID3D12Resource& image, Size size) {
  const UploadLayout layout = buffer_layout(PixelLayout::Rgba, size);
  const UploadPlane& plane = layout.planes[0];
  if (!buffer_ || buffer_->GetDesc().Width < layout.bytes) {
    buffer_ = device.make_buffer(layout.bytes, D3D12_HEAP_TYPE_READBACK);
  }
  const auto from = in_texture(image);
  const auto to = in_buffer(*buffer_.Get(), plane);

  CommandList& list = device.begin();
  transition(list, image, D3D12_RESOURCE_STATE_COMMON, D3D12_RESOURCE_STATE_COPY_SOURCE);
  list.CopyTextureRegion(&to, 0, 0, 0, &from, nullptr);
  transition(list, image, D3D12_RESOURCE_STATE_COPY_SOURCE, D3D12_RESOURCE_STATE_COMMON);
  device.wait(device.submit());

  Screenshot screenshot{size, std::vector<uint8_t>(layout.pixel_bytes)};
  void* mapped = nullptr;
  check(buffer_->Map(0, nullptr, &mapped), "map a screenshot");
  const size_t row_bytes = plane.shape.row_bytes();
  for (int row = 0; row < size.height; ++row) {
    std::memcpy(&screenshot.rgba[row * row_bytes],
                static_cast<const uint8_t*>(mapped) + row * plane.pitch, row_bytes);
  }
  const D3D12_RANGE nothing_was_written{};
  buffer_->Unmap(0, &nothing_was_written);
  return screenshot;
}

}  // namespace framelane::render::d3d12
