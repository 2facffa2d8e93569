// Reading TIFF through libtiff.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <memory>

#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"
#include "modules/image/codecs/tiff_file.h"

namespace framelane::codecs {
namespace {

constexpr int kMaxSamples = 16;

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
template <class T>
using Zeros = std::unique_ptr<T, Free>;

/// They take no memory until they are written, so a file that only claims a size costs nothing.
template <class T>
Zeros<T> allocate_zeros(size_t count) {
  Zeros<T> values(static_cast<T*>(std::calloc(count, sizeof(T))));
  if (!values) throw std::bad_alloc();
  return values;
}

/// How samples are stored.
struct Layout {
  uint16_t photometric = 0;
  int bits = 0;
  int samples = 0;
  int colors = 0;  ///< Samples before any alpha. Zero for a model that libtiff must convert.
  bool planar = false;
  bool alpha = false;
  bool premultiplied = false;
  std::array<std::vector<uint8_t>, 3> palette;

  int planes() const { return planar ? colors + (alpha ? 1 : 0) : 1; }
  PixelFormat pixel_format() const {
    const bool indexed = photometric == PHOTOMETRIC_PALETTE;
    return decoded_format(colors > 1 || indexed, alpha, bits > 8 && !indexed);
  }
  StoredAs stored_as() const {
    if (photometric == PHOTOMETRIC_PALETTE) return StoredAs::Palette;
    if (colors == 1 && alpha) return StoredAs::GrayAlpha;
    return colors == 1 && samples == 1 && bits == 1 ? StoredAs::Bilevel : StoredAs::Decoded;
  }
  /// Whether stored rows are in pixel_format() already.
  bool is_direct() const {
    return (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_RGB) &&
           (bits == 8 || bits == 16) && planes() == 1 && samples == colors + (alpha ? 1 : 0) &&
           samples != 2;
  }
};

int color_samples(uint16_t photometric) {
  if (photometric == PHOTOMETRIC_RGB) return 3;
  if (photometric == PHOTOMETRIC_SEPARATED) return 4;
  return photometric <= PHOTOMETRIC_PALETTE ? 1 : 0;
}

void read_palette(const TiffFile& file, const DecodeJob& job, Layout& layout) {
  std::array<uint16_t*, 3> maps{};
  if (TIFFGetField(file.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 0) {
    job.throw_damaged("it has no palette");
  }
  const size_t count = size_t{1} << layout.bits;
  // Some old writers store 8-bit colours in the 16-bit entries.
  const bool wide = std::ranges::any_of(
      maps, [&](const uint16_t* map) { return *std::max_element(map, map + count) > 255; });
  for (int c = 0; c < 3; ++c) {
    for (size_t i = 0; i < count; ++i) layout.palette[c].push_back(maps[c][i] >> (wide ? 8 : 0));
  }
}

Layout read_layout(const TiffFile& file, const DecodeJob& job) {
  Layout layout{.bits = file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1),
                .samples = file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1),
                .planar = file.field<uint16_t>(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE};
  layout.photometric = file.field<uint16_t>(
      TIFFTAG_PHOTOMETRIC, layout.samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  const auto compression = file.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (TIFFIsCODECConfigured(compression) == 0) {
    DecodeJob::throw_unsupported(fmt::format("TIFF with compression {}", compression));
  }
  if (compression == COMPRESSION_JPEG && layout.photometric == PHOTOMETRIC_YCBCR &&
      !layout.planar) {
    TIFFSetField(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    layout.photometric = PHOTOMETRIC_RGB;
  }
  layout.colors = color_samples(layout.photometric);
  if (layout.colors == 0) return layout;

  const auto type = file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  if (type == SAMPLEFORMAT_IEEEFP) DecodeJob::throw_unsupported("floating-point TIFF");
  if (type != SAMPLEFORMAT_UINT && type != SAMPLEFORMAT_VOID) {
    DecodeJob::throw_unsupported("TIFF with signed or complex samples");
  }
  if (layout.bits < 1 || layout.bits > 16 || layout.samples < layout.colors ||
      layout.samples > kMaxSamples) {
    DecodeJob::throw_unsupported(
        fmt::format("TIFF with {} samples of {} bits", layout.samples, layout.bits));
  }
  uint16_t count = 0;
  const uint16_t* extras = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &count, &extras);
  // A fourth sample with no stated meaning is alpha: OpenCV writes it so.
  const bool plain_rgba = layout.photometric == PHOTOMETRIC_RGB && layout.samples == 4;
  layout.alpha = layout.samples > layout.colors &&
                 (plain_rgba || (count > 0 && extras[0] != EXTRASAMPLE_UNSPECIFIED));
  layout.premultiplied = layout.alpha && count > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
  if (layout.photometric == PHOTOMETRIC_PALETTE) read_palette(file, job, layout);
  return layout;
}

uint32_t stored_sample(const uint8_t* row, size_t index, int bits) {
  if (bits == 16) return reinterpret_cast<const uint16_t*>(row)[index];
  if (bits == 1 || bits == 2 || bits == 4 || bits == 8) return packed_sample(row, index, bits);
  uint32_t value = 0;
  for (int bit = 0; bit < bits; ++bit)
    value = value << 1 | packed_sample(row, index * bits + bit, 1);
  return value;
}

/// Converts `width` pixels. The row's planes, if it has several, are `plane_bytes` apart.
template <class Sample>
void convert_row(const Layout& layout, const uint8_t* from, size_t plane_bytes, size_t width,
                 uint8_t* row) {
  constexpr uint32_t kFull = std::numeric_limits<Sample>::max();
  const uint32_t max_value = (1U << layout.bits) - 1;
  const int channels = info(layout.pixel_format()).channels;
  auto* to = reinterpret_cast<Sample*>(row);
  for (size_t x = 0; x < width; ++x, to += channels) {
    const auto stored = [&](int c) {
      return layout.planar ? stored_sample(from + c * plane_bytes, x, layout.bits)
                           : stored_sample(from, x * layout.samples + c, layout.bits);
    };
    const auto level = [&](int c) {
      return max_value == kFull ? stored(c) : rescale(stored(c), max_value, kFull);
    };
    for (int c = 0; c < std::min(channels, 3); ++c) {
      if (layout.photometric == PHOTOMETRIC_PALETTE) {
        to[c] = layout.palette[c][stored(0)];
      } else if (layout.photometric == PHOTOMETRIC_SEPARATED) {
        to[c] = rescale(kFull - level(c), kFull, kFull - level(3));
      } else if (layout.photometric == PHOTOMETRIC_MINISWHITE) {
        to[c] = kFull - level(0);
      } else {
        to[c] = level(layout.colors == 1 ? 0 : c);
      }
    }
    if (layout.alpha) to[3] = level(layout.colors);
  }
}

/// Reads a picture block by block. A block is a tile, or a strip, which is as wide as the picture.
class BlockReader {
 public:
  BlockReader(const TiffFile& file, const Layout& layout, const DecodeJob& job)
      : file_(file), layout_(layout), job_(job), image_(job.pixels.image()) {
    const uint32_t height = image_.format.height;
    tiled_ = TIFFIsTiled(file.get()) != 0;
    width_ = tiled_ ? file.field<uint32_t>(TIFFTAG_TILEWIDTH, 0) : image_.format.width;
    height_ = tiled_ ? file.field<uint32_t>(TIFFTAG_TILELENGTH, 0)
                     : std::min(file.field(TIFFTAG_ROWSPERSTRIP, height), height);
    if (width_ == 0 || height_ == 0) job.throw_damaged("its strips or tiles have no size");
    row_bytes_ = (width_ * (layout.planar ? 1 : layout.samples) * layout.bits + 7) / 8;
    block_ = allocate_zeros<uint8_t>(plane_bytes() * layout.planes());
  }

  void read_all() {
    for (int64_t top = 0; top < image_.format.height; top += height_) {
      for (int64_t left = 0; left < image_.format.width; left += width_) {
        const int64_t rows = std::min(height_, image_.format.height - top);
        for (int plane = 0; plane < layout_.planes(); ++plane) read_plane(left, top, rows, plane);
        place(left, top, rows);
      }
    }
  }

 private:
  size_t plane_bytes() const { return row_bytes_ * height_; }

  void read_plane(int64_t left, int64_t top, int64_t rows, int plane) {
    TIFF* tiff = file_.get();
    uint8_t* to = block_.get() + plane * plane_bytes();
    const tmsize_t wanted = row_bytes_ * (tiled_ ? height_ : rows);
    // Some of libtiff's codecs stop short of a damaged block's end and call that success.
    if (left > 0 || top > 0) std::fill_n(to, wanted, 0);
    const auto read = tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    if (read(tiff, index(left, top, plane), to, wanted) != wanted || file_.has_error()) {
      job_.throw_damaged(file_.error());
    }
  }

  uint32_t index(int64_t left, int64_t top, int plane) const {
    return tiled_ ? TIFFComputeTile(file_.get(), left, top, 0, plane)
                  : TIFFComputeStrip(file_.get(), top, plane);
  }

  void place(int64_t left, int64_t top, int64_t rows) {
    const PixelFormatInfo& pixels = info(image_.format.pixels);
    const size_t pixel_bytes = pixels.channels * pixels.sample_bytes();
    const size_t count = std::min(width_, image_.format.width - left);
    const auto convert = pixels.bits == 8 ? convert_row<uint8_t> : convert_row<uint16_t>;
    for (int y = 0; y < rows; ++y) {
      const uint8_t* from = block_.get() + y * row_bytes_;
      uint8_t* to = image_.planes[0].row(top + y) + left * pixel_bytes;
      if (layout_.is_direct()) {
        std::copy_n(from, count * pixel_bytes, to);
      } else if (layout_.stored_as() == StoredAs::Bilevel) {
        const bool inverse = layout_.photometric == PHOTOMETRIC_MINISWHITE;
        unpack_bits(from, count, inverse ? SetBit::Black : SetBit::White, to);
      } else {
        convert(layout_, from, plane_bytes(), count, to);
      }
    }
  }

  const TiffFile& file_;
  const Layout& layout_;
  const DecodeJob& job_;
  ImageView image_;
  bool tiled_ = false;
  int64_t width_ = 0;
  int64_t height_ = 0;
  int64_t row_bytes_ = 0;
  Zeros<uint8_t> block_;
};

/// YCbCr, Lab and the like, which libtiff converts to 8-bit RGB.
void read_converted(const TiffFile& file, const DecodeJob& job) {
  std::array<char, 1024> reason{};
  if (TIFFRGBAImageOK(file.get(), reason.data()) == 0) {
    DecodeJob::throw_unsupported(fmt::format("this kind of TIFF ({})", reason.data()));
  }
  const ImageView image = job.pixels.image();
  const size_t width = image.format.width;
  const Zeros<uint32_t> raster = allocate_zeros<uint32_t>(width * image.format.height);
  // Asking for the file's own orientation leaves the rows as they are stored.
  if (TIFFReadRGBAImageOriented(file.get(), width, image.format.height, raster.get(),
                                job.orientation, 1) == 0 ||
      file.has_error()) {
    job.throw_damaged(file.error());
  }
  for (int y = 0; y < image.format.height; ++y) {
    uint8_t* to = image.planes[0].row(y);
    for (const uint32_t pixel : std::span(raster.get() + y * width, width)) {
      *to++ = TIFFGetR(pixel);
      *to++ = TIFFGetG(pixel);
      *to++ = TIFFGetB(pixel);
    }
  }
}

void read_metadata(const TiffFile& file, DecodeJob& job) {
  job.orientation = std::clamp<int>(file.field<uint16_t>(TIFFTAG_ORIENTATION, 1), 1, 8);
  job.metadata.icc = copy_of(file.block(TIFFTAG_ICCPROFILE));
  job.metadata.xmp = copy_of(file.block(TIFFTAG_XMLPACKET));
  job.metadata.exif = exif_from_tiff(job.file);
  if (job.metadata.exif.empty() && file.field<uint64_t>(TIFFTAG_EXIFIFD, 0) != 0) {
    job.warnings.push_back(lost_metadata(MetadataPart::Exif, "it cannot be read from this TIFF"));
  }
  job.metadata.dpi_x = file.dpi(TIFFTAG_XRESOLUTION);
  job.metadata.dpi_y = file.dpi(TIFFTAG_YRESOLUTION);
}

}  // namespace

void decode_tiff(DecodeJob& job) {
  TiffFile file(job.file);
  if (file.get() == nullptr) job.throw_damaged(file.error());
  const Layout layout = read_layout(file, job);
  read_metadata(file, job);
  job.metadata.stored_as = layout.stored_as();
  // Tiles are read whole, and may overhang a small picture.
  check_pixel_limit(file.field<uint32_t>(TIFFTAG_TILEWIDTH, 0),
                    file.field<uint32_t>(TIFFTAG_TILELENGTH, 0),
                    std::max<int64_t>(job.options.max_pixels, 1 << 22));
  file.clear_error();  // A bad tag that libtiff got past does not spoil the pixels.
  const ImageView image = job.allocate(layout.colors > 0 ? layout.pixel_format() : PixelFormat::Rgb,
                                       file.field<uint32_t>(TIFFTAG_IMAGEWIDTH, 0),
                                       file.field<uint32_t>(TIFFTAG_IMAGELENGTH, 0));
  if (layout.colors > 0) {
    BlockReader(file, layout, job).read_all();
  } else {
    read_converted(file, job);
  }
  if (layout.premultiplied) unpremultiply(image);
  if (TIFFLastDirectory(file.get()) == 0)
    job.warn_of_more("page", "read it with DocumentReader to process every page");
}

}  // namespace framelane::codecs
