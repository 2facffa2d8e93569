#include "payloads.h"

#include <cstring>
#include <stdexcept>

#include "framelane/device.h"

namespace framelane::bench {

Payload copy_to(MemoryType memory, const Payload& from) {
  Device& device = open_cuda_device();
  Payload to = Payload::allocate(from.format, device.pool(memory));
  const auto stream = device.create_stream();
  if (from.buffer->ready()) stream->wait(*from.buffer->ready());
  if (const auto* image = std::get_if<ImageFormat>(&from.format)) {
    for (int plane = 0; plane < info(image->pixels).plane_count; ++plane) {
      stream->copy({to.planes[plane], from.planes[plane], image->row_bytes(plane),
                    image->plane_height(plane)});
    }
  } else {
    stream->copy({to.planes[0], from.planes[0], packed_bytes(from.format)});
  }
  stream->record()->wait();
  return to;
}

Picture to_rgb(const Payload& image) {
  const auto [format, planes] = image.image();
  const bool is_planar = format.pixels == PixelFormat::Yuv420p;
  if ((!is_planar && format.pixels != PixelFormat::Nv12) || format.range != ColorRange::Limited ||
      format.matrix != ColorMatrix::Bt709) {
    throw std::runtime_error("the input must be 8-bit 4:2:0 BT.709 with limited range");
  }
  Picture rgb{format.width, format.height};
  for (int y = 0; y < rgb.height; ++y) {
    for (int x = 0; x < rgb.width; ++x) {
      const uint8_t* blue = planes[1].row(y / 2) + x / 2 * (is_planar ? 1 : 2);
      const uint8_t* red = is_planar ? planes[2].row(y / 2) + x / 2 : blue + 1;
      const double luma = (planes[0].row(y)[x] - 16) * 255.0 / 219;
      const double u = (*blue - 128) * 255.0 / 224;
      const double v = (*red - 128) * 255.0 / 224;
      rgb.at(x, y)[0] = to_sample(luma + 1.5748 * v);
      rgb.at(x, y)[1] = to_sample(luma - 0.1873 * u - 0.4681 * v);
      rgb.at(x, y)[2] = to_sample(luma + 1.8556 * u);
    }
  }
  return rgb;
}

double psnr_of(const Payload& result, const Picture& expected) {
  const Payload readable =
      is_host_readable(result.memory()) ? result : copy_to(MemoryType::HostPinned, result);
  const ImageView view = readable.image();
  if (view.format.pixels != PixelFormat::Rgb) return 0;
  Picture picture{view.format.width, view.format.height};
  for (int y = 0; y < picture.height; ++y) {
    std::memcpy(picture.at(0, y), view.planes[0].row(y), view.format.row_bytes(0));
  }
  return psnr(picture, expected);
}

}  // namespace framelane::bench
