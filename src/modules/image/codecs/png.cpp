// PNG through libpng. Samples are passed on as they are stored, with no gamma correction.
#include <png.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <cstdio>
#include <new>

#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

constexpr std::string_view kXmpKeyword = "XML:com.adobe.xmp";
constexpr bool kSwapsBytes = std::endian::native == std::endian::little;

/// Owns libpng's state for one file.
class Session {
 public:
  enum class Direction { Read, Write };

  explicit Session(Direction direction) : direction_(direction) {
    const auto create =
        direction == Direction::Read ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    chunks = png_create_info_struct(png);
    if (chunks == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours apply instead.
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  }
  ~Session() { destroy(); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  png_structp png = nullptr;
  png_infop chunks = nullptr;
  std::jmp_buf target{};
  std::array<char, 200> message{};
  bool doubted_profile = false;
  bool animated = false;
  PngColor color;

  static Session& of(png_structp png) { return *static_cast<Session*>(png_get_error_ptr(png)); }

 private:
  [[noreturn]] static void on_error(png_structp png, const char* text) {
    Session& session = of(png);
    std::snprintf(session.message.data(), session.message.size(), "%s", text);
    std::longjmp(session.target, 1);
  }

  static void on_warning(png_structp png, const char* text) {
    if (std::string_view(text).starts_with("iCCP")) of(png).doubted_profile = true;
  }

  void destroy() {
    if (direction_ == Direction::Read) {
      png_destroy_read_struct(&png, &chunks, nullptr);
    } else {
      png_destroy_write_struct(&png, &chunks);
    }
  }

  Direction direction_;
};

void read_bytes(png_structp png, uint8_t* to, size_t count) {
  Bytes& rest = *static_cast<Bytes*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "it ends early");
  std::memcpy(to, rest.data(), count);
  rest = rest.subspan(count);
  // libpng would allocate and clear all that a chunk claims, up to 2 GiB, before reading any of it.
  if ((png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0 &&
      load_uint({to, count}, 0, 4, ByteOrder::Big) > rest.size()) {
    png_error(png, "it ends early");
  }
}

/// Makes libpng hand these chunks to read_other_chunk(). Its own reading would invent some of them
/// from the others.
void claim_color_chunks(png_structp png) {
  constexpr std::string_view kNames("gAMA\0cHRM\0sRGB\0", 15);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, bytes_of(kNames).data(), 3);
}

/// Ignores other chunks, and meaningless ones.
void read_color_chunk(const png_unknown_chunk& chunk, PngColor& color) {
  const Bytes data(chunk.data, chunk.size);
  const auto number = [&](size_t index) { return load_uint(data, 4 * index, 4, ByteOrder::Big); };
  if (has_text(chunk.name, "gAMA") && data.size() == 4 && number(0) != 0) {
    color.gamma = number(0);
  } else if (has_text(chunk.name, "cHRM") && data.size() == 32) {
    auto& coordinates = color.chromaticities.emplace();
    for (size_t i = 0; i < coordinates.size(); ++i) coordinates[i] = number(i);
  } else if (has_text(chunk.name, "sRGB") && data.size() == 1 && data[0] < PNG_sRGB_INTENT_LAST) {
    color.srgb_intent = data[0];
  }
}

int read_other_chunk(png_structp png, png_unknown_chunkp chunk) {
  read_color_chunk(*chunk, Session::of(png).color);
  if (has_text(chunk->name, "acTL")) Session::of(png).animated = true;
  const bool is_ancillary = (chunk->name[0] & 0x20) != 0;
  return is_ancillary ? 1 : 0;
}

StoredAs stored_as(const Session& session) {
  const int type = png_get_color_type(session.png, session.chunks);
  if (type == PNG_COLOR_TYPE_PALETTE) return StoredAs::Palette;
  if ((type & PNG_COLOR_MASK_COLOR) != 0) return StoredAs::Decoded;
  if (type != PNG_COLOR_TYPE_GRAY ||
      png_get_valid(session.png, session.chunks, PNG_INFO_tRNS) != 0) {
    return StoredAs::GrayAlpha;
  }
  return png_get_bit_depth(session.png, session.chunks) == 1 ? StoredAs::Bilevel
                                                             : StoredAs::Decoded;
}

/// Asks libpng for rows in one of the decoded formats, and returns which. Bilevel rows stay
/// packed, since libpng unpacks them slowly.
PixelFormat choose_format(const Session& session) {
  if (stored_as(session) == StoredAs::Bilevel) return PixelFormat::Gray;
  const int type = png_get_color_type(session.png, session.chunks);
  const bool alpha = (type & PNG_COLOR_MASK_ALPHA) != 0 ||
                     png_get_valid(session.png, session.chunks, PNG_INFO_tRNS) != 0;
  const bool wide = png_get_bit_depth(session.png, session.chunks) == 16;
  png_set_expand(session.png);
  if (alpha) png_set_gray_to_rgb(session.png);
  if (wide && kSwapsBytes) png_set_swap(session.png);
  return decoded_format((type & PNG_COLOR_MASK_COLOR) != 0, alpha, wide);
}

void read_rows(const Session& session, const Plane& rows, size_t row_bytes, int height) {
  const int passes = png_set_interlace_handling(session.png);
  png_read_update_info(session.png, session.chunks);
  if (png_get_rowbytes(session.png, session.chunks) != row_bytes) {
    png_error(session.png, "its chunks disagree about transparency");
  }
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < height; ++y) png_read_row(session.png, rows.row(y), nullptr);
  }
  png_read_end(session.png, session.chunks);
}

void read_pixels(Session& session, const DecodeJob& job) {
  const ImageView image = job.pixels.image();
  const int height = image.format.height;
  const auto read = [&](const Plane& rows, size_t row_bytes) {
    if (completes(session.target, [&] { read_rows(session, rows, row_bytes, height); })) return;
    job.throw_damaged(session.message.data());
  };
  if (job.metadata.stored_as != StoredAs::Bilevel) {
    return read(image.planes[0], image.format.row_bytes(0));
  }
  const size_t row_bytes = bitmap_row_bytes(image.format.width);
  const Plane bits{image.planes[0].data + image.format.width - row_bytes, image.planes[0].stride};
  read(bits, row_bytes);
  for (int y = 0; y < height; ++y) {
    unpack_bits(bits.row(y), image.format.width, SetBit::White, image.planes[0].row(y));
  }
}

void read_metadata(const Session& session, DecodeJob& job) {
  uint8_t* data = nullptr;
  png_uint_32 size = 0;
  if (png_get_eXIf_1(session.png, session.chunks, &size, &data) != 0) job.set_exif({data, size});

  char* name = nullptr;
  int compression = 0;
  if (png_get_iCCP(session.png, session.chunks, &name, &compression, &data, &size) != 0) {
    job.metadata.icc = copy_of({data, size});
  } else if (session.doubted_profile) {
    job.warnings.push_back(lost_metadata(MetadataPart::Icc, "it is not valid for its PNG file"));
  }

  job.metadata.png_color = session.color;
  job.metadata.dpi_x = dpi_from_per_metre(png_get_x_pixels_per_meter(session.png, session.chunks));
  job.metadata.dpi_y = dpi_from_per_metre(png_get_y_pixels_per_meter(session.png, session.chunks));

  png_textp texts = nullptr;
  const int count = png_get_text(session.png, session.chunks, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    if (text.key == kXmpKeyword) job.metadata.xmp = copy_of(bytes_of(text.text));
  }
}

void write_bytes(png_structp png, uint8_t* from, size_t count) {
  static_cast<OutputBuffer*>(png_get_io_ptr(png))->append({from, count});
}

void set_metadata(const Session& session, const ImageMetadata& metadata, std::string& xmp) {
  if (!metadata.icc.empty()) {
    png_set_iCCP(session.png, session.chunks, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                 metadata.icc.data(), metadata.icc.size());
  }
  if (!metadata.exif.empty()) {
    png_set_eXIf_1(session.png, session.chunks, metadata.exif.size(),
                   const_cast<uint8_t*>(metadata.exif.data()));
  }
  if (has_resolution(metadata)) {
    png_set_pHYs(session.png, session.chunks, per_metre_from_dpi(metadata.dpi_x),
                 per_metre_from_dpi(metadata.dpi_y), PNG_RESOLUTION_METER);
  }
  if (!xmp.empty()) {
    const png_text text{.compression = PNG_ITXT_COMPRESSION_NONE,
                        .key = const_cast<char*>(kXmpKeyword.data()),
                        .text = xmp.data()};
    png_set_text(session.png, session.chunks, &text, 1);
  }
}

void write_numbers(png_structp png, std::string_view name, std::span<const uint32_t> numbers) {
  png_write_chunk_start(png, bytes_of(name).data(), 4 * numbers.size());
  for (const uint32_t number : numbers) {
    std::array<uint8_t, 4> field{};
    store_uint(field, number, ByteOrder::Big);
    png_write_chunk_data(png, field.data(), field.size());
  }
  png_write_chunk_end(png);
}

void write_color_chunks(const Session& session, const PngColor& color) {
  if (color.gamma) write_numbers(session.png, "gAMA", {&*color.gamma, 1});
  if (color.chromaticities) write_numbers(session.png, "cHRM", *color.chromaticities);
  // A file may not have both this and a profile.
  if (color.srgb_intent && png_get_valid(session.png, session.chunks, PNG_INFO_iCCP) == 0) {
    png_write_chunk(session.png, bytes_of("sRGB").data(), &*color.srgb_intent, 1);
  }
}

int color_type(const PixelFormatInfo& pixels) {
  if (pixels.has_alpha()) return PNG_COLOR_TYPE_RGBA;
  return pixels.channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB;
}

/// Several times faster than libpng's defaults, for slightly larger files.
void compress_quickly(png_structp png, int bits) {
  png_set_filter(png, PNG_FILTER_TYPE_BASE, bits == 1 ? PNG_FILTER_UP : PNG_FILTER_PAETH);
  png_set_compression_level(png, Z_BEST_SPEED);
  png_set_compression_strategy(png, Z_RLE);
  png_set_compression_buffer_size(png, size_t{64} << 10);
}

void write_rows(png_structp png, const EncodeJob& job) {
  const size_t packed_row_bytes = bitmap_row_bytes(job.image.format.width);
  if (job.bitmap != nullptr) png_set_invert_mono(png);
  for (int y = 0; y < job.image.format.height; ++y) {
    png_write_row(png, job.bitmap != nullptr ? &job.bitmap->bytes()[y * packed_row_bytes]
                                             : job.image.planes[0].row(y));
  }
}

}  // namespace

void decode_png(DecodeJob& job) {
  Session session(Session::Direction::Read);
  Bytes rest = job.file;
  PixelFormat format{};
  const bool started = completes(session.target, [&] {
    png_set_read_fn(session.png, &rest, read_bytes);
    png_set_read_user_chunk_fn(session.png, nullptr, read_other_chunk);
    claim_color_chunks(session.png);
    png_read_info(session.png, session.chunks);
    format = choose_format(session);
  });
  if (!started) job.throw_damaged(session.message.data());

  job.allocate(format, png_get_image_width(session.png, session.chunks),
               png_get_image_height(session.png, session.chunks));
  job.metadata.stored_as = stored_as(session);
  read_pixels(session, job);
  read_metadata(session, job);
  if (session.animated) job.warn_of_more("frame");
}

void encode_png(const EncodeJob& job) {
  Session session(Session::Direction::Write);
  const ImageFormat& format = job.image.format;
  const PixelFormatInfo& pixels = info(format.pixels);
  const int bits = job.bitmap != nullptr ? 1 : pixels.bits;
  std::string xmp(job.metadata.xmp.begin(), job.metadata.xmp.end());
  const bool written = completes(session.target, [&] {
    png_set_write_fn(session.png, &job.output, write_bytes, [](png_structp) {});
    png_set_IHDR(session.png, session.chunks, format.width, format.height, bits, color_type(pixels),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    set_metadata(session, job.metadata, xmp);
    compress_quickly(session.png, bits);
    png_write_info(session.png, session.chunks);
    write_color_chunks(session, job.metadata.png_color);
    if (pixels.bits == 16 && kSwapsBytes) png_set_swap(session.png);
    write_rows(session.png, job);
    png_write_end(session.png, nullptr);
  });
  if (!written) job.throw_failed(session.message.data());
  if (!job.metadata.icc.empty() && png_get_valid(session.png, session.chunks, PNG_INFO_iCCP) == 0) {
    job.warnings.push_back(lost_metadata(MetadataPart::Icc, "it is not valid in a PNG file"));
  }
}

}  // namespace framelane::codecs
