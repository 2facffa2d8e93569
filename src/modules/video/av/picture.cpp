#include "modules/video/av/picture.h"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "framelane/diagnostic.h"

namespace framelane::video {
namespace {

using enum PixelFormat;
using Layout = std::pair<PixelFormat, AVPixelFormat>;

constexpr Layout kLayouts[] = {
    {Gray, AV_PIX_FMT_GRAY8},       {Gray16, AV_PIX_FMT_GRAY16},
    {Rgb, AV_PIX_FMT_RGB24},        {Bgr, AV_PIX_FMT_BGR24},
    {Rgba, AV_PIX_FMT_RGBA},        {Bgra, AV_PIX_FMT_BGRA},
    {Rgb48, AV_PIX_FMT_RGB48},      {Rgba64, AV_PIX_FMT_RGBA64},
    {Yuv444p, AV_PIX_FMT_YUV444P},  {Yuv422p, AV_PIX_FMT_YUV422P},
    {Yuv420p, AV_PIX_FMT_YUV420P},  {Yuv420p10, AV_PIX_FMT_YUV420P10},
    {Nv12, AV_PIX_FMT_NV12},        {P010, AV_PIX_FMT_P010},
    {Yuyv, AV_PIX_FMT_YUYV422},     {Uyvy, AV_PIX_FMT_UYVY422},
    {Yuv444p, AV_PIX_FMT_YUVJ444P}, {Yuv422p, AV_PIX_FMT_YUVJ422P},
    {Yuv420p, AV_PIX_FMT_YUVJ420P},
};

const char* name_of(int pixels) {
  const char* name = av_get_pix_fmt_name(static_cast<AVPixelFormat>(pixels));
  return name != nullptr ? name : "unknown";
}

ColorTransfer transfer_of(const AVFrame& picture) {
  if (picture.color_trc == AVCOL_TRC_SMPTE2084) return ColorTransfer::Pq;
  return picture.color_trc == AVCOL_TRC_ARIB_STD_B67 ? ColorTransfer::Hlg : ColorTransfer::Sdr;
}

ColorMatrix matrix_of(const AVFrame& picture) {
  switch (picture.colorspace) {
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_SMPTE240M:
      return ColorMatrix::Bt709;
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
    case AVCOL_SPC_FCC:
      return ColorMatrix::Bt601;
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return ColorMatrix::Bt2020;
    default:
      if (transfer_of(picture) != ColorTransfer::Sdr) return ColorMatrix::Bt2020;
      return picture.width >= 1280 || picture.height > 576 ? ColorMatrix::Bt709
                                                           : ColorMatrix::Bt601;
  }
}

ColorRange range_of(const AVFrame& picture) {
  const bool is_full = picture.color_range == AVCOL_RANGE_JPEG ||
                       std::string_view(name_of(picture.format)).starts_with("yuvj");
  return is_full ? ColorRange::Full : ColorRange::Limited;
}

AVColorSpace to_ffmpeg(ColorMatrix matrix) {
  constexpr AVColorSpace kSpaces[] = {AVCOL_SPC_SMPTE170M, AVCOL_SPC_BT709, AVCOL_SPC_BT2020_NCL};
  return kSpaces[static_cast<size_t>(matrix)];
}

void set_tags(const ImageFormat& format, AVFrame& picture) {
  const bool is_yuv = info(format.pixels).model == ColorModel::Yuv;
  picture.colorspace = is_yuv ? to_ffmpeg(format.matrix) : AVCOL_SPC_RGB;
  picture.color_range =
      is_yuv && format.range == ColorRange::Limited ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
  if (format.transfer == ColorTransfer::Sdr) return;
  picture.color_primaries = AVCOL_PRI_BT2020;
  picture.color_trc =
      format.transfer == ColorTransfer::Pq ? AVCOL_TRC_SMPTE2084 : AVCOL_TRC_ARIB_STD_B67;
}

}  // namespace

std::optional<PixelFormat> from_ffmpeg(AVPixelFormat pixels) {
  const auto* found = std::ranges::find(kLayouts, pixels, &Layout::second);
  return found != std::end(kLayouts) ? std::optional(found->first) : std::nullopt;
}

AVPixelFormat to_ffmpeg(PixelFormat pixels) {
  const auto* found = std::ranges::find(kLayouts, pixels, &Layout::first);
  return found != std::end(kLayouts) ? found->second : AV_PIX_FMT_NONE;
}

ImageFormat format_of(const AVFrame& picture, PixelFormat pixels) {
  ImageFormat format{.pixels = pixels,
                     .width = picture.width,
                     .height = picture.height,
                     .transfer = transfer_of(picture)};
  if (info(pixels).model == ColorModel::Yuv) {
    format.matrix = matrix_of(picture);
    format.range = range_of(picture);
  }
  return format;
}

Payload share_planes(AvFrame picture, const ImageFormat& format) {
  Payload payload{.format = format};
  for (int plane = 0; plane < info(format.pixels).plane_count; ++plane) {
    payload.planes[plane] = {picture->data[plane], picture->linesize[plane]};
  }
  // The decoder may still predict other pictures from it.
  const Buffer::Description description{
      .data = picture->data[0], .size = format.packed_bytes(), .read_only = true};
  payload.buffer = std::make_shared<Buffer>(
      description, [owner = std::shared_ptr<AVFrame>(std::move(picture))] {});
  return payload;
}

AvFrame to_picture(const Payload& image) {
  const ImageView view = image.image();
  AvFrame picture = new_frame();
  picture->format = to_ffmpeg(view.format.pixels);
  picture->width = view.format.width;
  picture->height = view.format.height;
  set_tags(view.format, *picture);
  for (int plane = 0; plane < info(view.format.pixels).plane_count; ++plane) {
    picture->data[plane] = view.planes[plane].data;
    picture->linesize[plane] = static_cast<int>(view.planes[plane].stride);
  }
  using Owner = std::shared_ptr<Buffer>;
  const auto release = [](void* owner, uint8_t*) { delete static_cast<Owner*>(owner); };
  auto owner = std::make_unique<Owner>(image.buffer);
  picture->buf[0] = allocated(av_buffer_create(image.buffer->data(), image.buffer->size(), release,
                                               owner.get(), AV_BUFFER_FLAG_READONLY));
  std::ignore = owner.release();
  return picture;
}

void Rescaler::convert(const AVFrame& from, const ImageView& to) {
  const ImageFormat tags = format_of(from, Yuv444p);
  if (!context_ || tags != from_ || to.format != to_ || from.format != from_pixels_) {
    context_.reset(sws_getContext(from.width, from.height, static_cast<AVPixelFormat>(from.format),
                                  to.format.width, to.format.height, to_ffmpeg(to.format.pixels),
                                  SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT, nullptr,
                                  nullptr, nullptr),
                   sws_freeContext);
    if (!context_) {
      throw Error("E761", fmt::format("cannot convert {}x{} {} to {}", from.width, from.height,
                                      name_of(from.format), to_string(to.format)));
    }
    constexpr int kUnit = 1 << 16;
    sws_setColorspaceDetails(context_.get(), sws_getCoefficients(to_ffmpeg(tags.matrix)),
                             tags.range == ColorRange::Full ? 1 : 0,
                             sws_getCoefficients(to_ffmpeg(to.format.matrix)),
                             to.format.range == ColorRange::Full ? 1 : 0, 0, kUnit, kUnit);
    from_ = tags;
    to_ = to.format;
    from_pixels_ = from.format;
  }
  std::array<uint8_t*, 4> planes{};
  std::array<int, 4> strides{};
  for (int plane = 0; plane < info(to.format.pixels).plane_count; ++plane) {
    planes[plane] = to.planes[plane].data;
    strides[plane] = static_cast<int>(to.planes[plane].stride);
  }
  sws_scale(context_.get(), from.data, from.linesize, 0, from.height, planes.data(),
            strides.data());
}

}  // namespace framelane::video
