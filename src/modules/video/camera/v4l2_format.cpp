#include "modules/video/camera/v4l2_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace framelane::video {
namespace {

using enum PixelFormat;

constexpr Encoding kEncodings[] = {
    {V4L2_PIX_FMT_YUYV, Yuyv},        {V4L2_PIX_FMT_UYVY, Uyvy},
    {V4L2_PIX_FMT_NV12, Nv12},        {V4L2_PIX_FMT_NV12M, Nv12, "", true},
    {V4L2_PIX_FMT_YUV420, Yuv420p},   {V4L2_PIX_FMT_YUV420M, Yuv420p, "", true},
    {V4L2_PIX_FMT_YUV422P, Yuv422p},  {V4L2_PIX_FMT_RGB24, Rgb},
    {V4L2_PIX_FMT_BGR24, Bgr},        {V4L2_PIX_FMT_MJPEG, {}, "mjpeg"},
    {V4L2_PIX_FMT_JPEG, {}, "mjpeg"}, {V4L2_PIX_FMT_H264, {}, "h264"},
    {V4L2_PIX_FMT_HEVC, {}, "hevc"},  {V4L2_PIX_FMT_SBGGR8, BayerBggr},
    {V4L2_PIX_FMT_SGBRG8, BayerGbrg}, {V4L2_PIX_FMT_SGRBG8, BayerGrbg},
    {V4L2_PIX_FMT_SRGGB8, BayerRggb}, {V4L2_PIX_FMT_GREY, Gray},
    {V4L2_PIX_FMT_Y16, Gray16},
};

/// `pix` is either form of a format, which name these fields alike.
template <class Pix>
void read_colors(const Pix& pix, ImageFormat& image) {
  const bool is_high_definition = image.width >= 1280 || image.height > 576;
  uint32_t space = pix.colorspace;
  if (space == V4L2_COLORSPACE_DEFAULT) {
    space = V4L2_MAP_COLORSPACE_DEFAULT(!is_high_definition, is_high_definition);
  }
  uint32_t matrix = pix.ycbcr_enc;
  if (matrix == V4L2_YCBCR_ENC_DEFAULT) matrix = V4L2_MAP_YCBCR_ENC_DEFAULT(space);
  uint32_t range = pix.quantization;
  if (range == V4L2_QUANTIZATION_DEFAULT) {
    range = V4L2_MAP_QUANTIZATION_DEFAULT(false, space, matrix);
  }

  if (matrix == V4L2_YCBCR_ENC_709 || matrix == V4L2_YCBCR_ENC_XV709 ||
      matrix == V4L2_YCBCR_ENC_SMPTE240M) {
    image.matrix = ColorMatrix::Bt709;
  } else if (matrix == V4L2_YCBCR_ENC_BT2020 || matrix == V4L2_YCBCR_ENC_BT2020_CONST_LUM) {
    image.matrix = ColorMatrix::Bt2020;
  }
  image.range = range == V4L2_QUANTIZATION_FULL_RANGE ? ColorRange::Full : ColorRange::Limited;
  if (pix.xfer_func == V4L2_XFER_FUNC_SMPTE2084) image.transfer = ColorTransfer::Pq;
}

template <class Pix>
DeviceFormat exchange_format(const V4l2Device& device, v4l2_format& format, Pix& pix,
                             const Encoding& encoding, int width, int height) {
  pix.width = width;
  pix.height = height;
  pix.pixelformat = encoding.fourcc;
  pix.field = V4L2_FIELD_NONE;
  if (V4L2_TYPE_IS_OUTPUT(format.type)) pix.colorspace = V4L2_COLORSPACE_SMPTE170M;
  device.require(VIDIOC_S_FMT, &format, "set the format");

  DeviceFormat agreed{.encoding = find_encoding(pix.pixelformat)};
  const auto is_side = [](uint32_t side) { return side >= 1 && side <= kMaxImageSide; };
  if (agreed.encoding == nullptr || !is_side(pix.width) || !is_side(pix.height)) {
    throw Error(
        "E683",
        fmt::format("{} was asked for {}x{} {}, and answered {}x{} {}, which cannot be used",
                    device.path(), width, height, encoding.name(), +pix.width, +pix.height,
                    encoding_name(pix.pixelformat)),
        "Choose another format or size.");
  }
  agreed.image = {agreed.encoding->pixels.value_or(Yuv420p), static_cast<int>(pix.width),
                  static_cast<int>(pix.height)};
  if (info(agreed.image.pixels).model == ColorModel::Yuv) read_colors(pix, agreed.image);
  return agreed;
}

}  // namespace

std::span<const Encoding> encodings() { return kEncodings; }

const Encoding* find_encoding(uint32_t fourcc) {
  const auto* found = std::ranges::find(kEncodings, fourcc, &Encoding::fourcc);
  return found != std::end(kEncodings) ? found : nullptr;
}

std::string encoding_name(uint32_t fourcc) {
  if (const Encoding* known = find_encoding(fourcc)) return std::string(known->name());
  std::string letters;
  for (; fourcc != 0; fourcc >>= 8) {
    const auto letter = static_cast<char>(fourcc & 0x7F);
    if (std::isgraph(letter) != 0) letters += letter;
  }
  return letters;
}

int DeviceFormat::memories() const {
  return encoding->has_separate_planes ? info(image.pixels).plane_count : 1;
}

std::optional<std::array<Plane, kMaxPlanes>> DeviceFormat::locate(
    std::span<const std::span<uint8_t>> filled) const {
  const PixelFormatInfo& layout = info(image.pixels);
  std::array<Plane, kMaxPlanes> planes;
  size_t offset = 0;
  for (int plane = 0; plane < layout.plane_count; ++plane) {
    const int memory = encoding->has_separate_planes ? plane : 0;
    size_t stride = strides[memory];
    if (plane == memory) {
      offset = 0;
    } else {
      // Within one memory, the padding of chroma is in proportion to that of luma.
      stride = (stride * layout.planes[plane].samples) >> layout.planes[plane].shift_x;
    }
    stride = std::max(stride, image.row_bytes(plane));
    const size_t rows = image.plane_height(plane);
    if (offset + stride * (rows - 1) + image.row_bytes(plane) > filled[memory].size()) return {};
    planes[plane] = {filled[memory].data() + offset, static_cast<ptrdiff_t>(stride)};
    offset += stride * rows;
  }
  return planes;
}

DeviceFormat set_format(const V4l2Device& device, const Encoding& encoding, int width, int height) {
  v4l2_format format{.type = device.type(), .fmt = {.raw_data = {}}};
  if (!device.is_multi_planar()) {
    v4l2_pix_format& pix = format.fmt.pix;
    DeviceFormat agreed = exchange_format(device, format, pix, encoding, width, height);
    agreed.strides[0] = pix.bytesperline;
    agreed.buffer_size = pix.sizeimage;
    return agreed;
  }
  v4l2_pix_format_mplane& pix = format.fmt.pix_mp;
  DeviceFormat agreed = exchange_format(device, format, pix, encoding, width, height);
  for (int memory = 0; memory < agreed.memories(); ++memory) {
    agreed.strides[memory] = pix.plane_fmt[memory].bytesperline;
  }
  agreed.buffer_size = pix.plane_fmt[0].sizeimage;
  return agreed;
}

}  // namespace framelane::video
