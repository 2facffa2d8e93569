// WebP through libwebp.
#include <fmt/core.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <algorithm>
#include <memory>

#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

/// A zeroed structure of libwebp's that `Release` cleans up.
template <class T, void (*Release)(T*)>
struct Scoped : T {
  Scoped() : T{} {}
  ~Scoped() { Release(this); }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
};

void clear_data(WebPData* data) { WebPDataClear(data); }

Bytes find_chunk(const WebPDemuxer* container, const char* name) {
  Scoped<WebPChunkIterator, WebPDemuxReleaseChunkIterator> found;
  if (WebPDemuxGetChunk(container, name, 1, &found) == 0) return {};
  return {found.chunk.bytes, found.chunk.size};
}

void decode_frame(const WebPIterator& frame, const ImageView& canvas, const DecodeJob& job) {
  const bool alpha = canvas.format.pixels == PixelFormat::Rgba;
  const Plane& plane = canvas.planes[0];
  uint8_t* corner = plane.row(frame.y_offset) + frame.x_offset * (alpha ? 4 : 3);
  const size_t room = plane.row(canvas.format.height - 1) + canvas.format.row_bytes(0) - corner;
  const auto decode = alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (decode(frame.fragment.bytes, frame.fragment.size, corner, room,
             static_cast<int>(plane.stride)) == nullptr) {
    job.throw_damaged("its picture data is invalid");
  }
}

void encode_picture(const EncodeJob& job, WebPMemoryWriter& writer) {
  // Efforts from 0 to 9 and 0 to 6; beyond these, files shrink little and take much longer.
  constexpr int kLosslessEffort = 1;
  constexpr int kLossyEffort = 2;
  WebPConfig config;
  Scoped<WebPPicture, WebPPictureFree> picture;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) {
    job.throw_failed("libwebp is not the version that Framelane was built for");
  }
  config.quality = static_cast<float>(job.options.quality);
  config.method = kLossyEffort;
  if (job.options.lossless) {
    WebPConfigLosslessPreset(&config, kLosslessEffort);
    config.exact = 1;  // Keeps the colour of transparent pixels.
    picture.use_argb = 1;
  }
  picture.width = job.image.format.width;
  picture.height = job.image.format.height;
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  const auto import_rows =
      job.image.format.pixels == PixelFormat::Rgba ? WebPPictureImportRGBA : WebPPictureImportRGB;
  const Plane& plane = job.image.planes[0];
  if (import_rows(&picture, plane.data, static_cast<int>(plane.stride)) == 0 ||
      WebPEncode(&config, &picture) == 0) {
    job.throw_failed(fmt::format("libwebp error {}", static_cast<int>(picture.error_code)));
  }
}

bool set_chunk(WebPMux* container, const char* name, Bytes content) {
  const WebPData data{content.data(), content.size()};
  return content.empty() || WebPMuxSetChunk(container, name, &data, 0) == WEBP_MUX_OK;
}

}  // namespace

void decode_webp(DecodeJob& job) {
  const WebPData data{job.file.data(), job.file.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> container(WebPDemux(&data),
                                                                           WebPDemuxDelete);
  Scoped<WebPIterator, WebPDemuxReleaseIterator> frame;
  if (!container || WebPDemuxGetFrame(container.get(), 1, &frame) == 0) {
    job.throw_damaged("its chunks are incomplete or invalid");
  }
  const int64_t width = WebPDemuxGetI(container.get(), WEBP_FF_CANVAS_WIDTH);
  const int64_t height = WebPDemuxGetI(container.get(), WEBP_FF_CANVAS_HEIGHT);
  // An animation's first frame may cover only part of a canvas that starts transparent.
  const bool partial = frame.width != width || frame.height != height;
  const ImageView canvas = job.allocate(
      partial || frame.has_alpha != 0 ? PixelFormat::Rgba : PixelFormat::Rgb, width, height);
  for (int y = 0; partial && y < height; ++y) {
    std::fill_n(canvas.planes[0].row(y), canvas.format.row_bytes(0), 0);
  }
  decode_frame(frame, canvas, job);

  job.set_exif(find_chunk(container.get(), "EXIF"));
  job.metadata.icc = copy_of(find_chunk(container.get(), "ICCP"));
  job.metadata.xmp = copy_of(find_chunk(container.get(), "XMP "));
  if (frame.num_frames > 1) job.warn_of_more("frame");
}

void encode_webp(const EncodeJob& job) {
  job.check_sides(WEBP_MAX_DIMENSION);
  job.lose_resolution();
  warn_of_lost_png_color(job.metadata, job.warnings);
  Scoped<WebPMemoryWriter, WebPMemoryWriterClear> writer;
  encode_picture(job, writer);

  const WebPData picture{writer.mem, writer.size};
  const std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)> container(WebPMuxCreate(&picture, 0),
                                                                     WebPMuxDelete);
  Scoped<WebPData, clear_data> file;
  if (!container || !set_chunk(container.get(), "ICCP", job.metadata.icc) ||
      !set_chunk(container.get(), "EXIF", job.metadata.exif) ||
      !set_chunk(container.get(), "XMP ", job.metadata.xmp) ||
      WebPMuxAssemble(container.get(), &file) != WEBP_MUX_OK) {
    job.throw_failed("libwebp could not add the metadata");
  }
  job.output.append({file.bytes, file.size});
}

}  // namespace framelane::codecs
