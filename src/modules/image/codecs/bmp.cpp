// Windows and OS/2 bitmaps. No maintained library reads both their run-length and bit-field forms.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

constexpr size_t kFileHeaderBytes = 14;
// The sizes of the second header, which tell its versions apart.
constexpr size_t kCoreHeader = 12;
constexpr size_t kInfoHeader = 40;
constexpr size_t kAlphaHeader = 56;
constexpr size_t kOs2Header = 64;
constexpr size_t kV4Header = 108;
constexpr size_t kV5Header = 124;

enum Compression : uint32_t { kNone = 0, kRle8 = 1, kRle4 = 2, kFields = 3, kAlphaFields = 6 };

using Masks = std::array<uint32_t, 4>;  ///< Red, green, blue and alpha.
constexpr Masks kBgraMasks{0xFF0000, 0xFF00, 0xFF, 0xFF000000};

struct Header {
  size_t size = 0;
  int64_t width = 0;
  int64_t height = 0;
  bool top_down = false;
  int bits = 0;
  uint32_t compression = kNone;
  Masks masks{};
  std::array<std::array<uint8_t, 3>, 256> palette{};
  Bytes data;

  bool is_run_length() const { return compression == kRle8 || compression == kRle4; }
  int image_row(int64_t stored) const { return top_down ? stored : height - 1 - stored; }
};

size_t padded_row_bytes(size_t width, size_t bits) { return (width * bits + 31) / 32 * 4; }

uint32_t field(Bytes file, size_t offset, size_t size = 4) {
  return load_uint(file, offset, size, ByteOrder::Little);
}

void read_palette(Bytes file, Header& header) {
  const size_t entry_bytes = header.size == kCoreHeader ? 3 : 4;
  const size_t used = header.size >= kInfoHeader ? field(file, 46) : 0;
  const size_t count = std::min(used != 0 ? used : 256, size_t{1} << header.bits);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t color = field(file, kFileHeaderBytes + header.size + i * entry_bytes, 3);
    for (int c = 0; c < 3; ++c) header.palette[i][c] = color >> (16 - 8 * c) & 0xFF;
  }
}

Masks read_masks(Bytes file, const Header& header) {
  if (header.compression == kNone) {
    return header.bits == 16 ? Masks{0x7C00, 0x3E0, 0x1F, 0} : Masks{0xFF0000, 0xFF00, 0xFF, 0};
  }
  const bool alpha = header.compression == kAlphaFields || header.size >= kAlphaHeader;
  return {field(file, 54), field(file, 58), field(file, 62), alpha ? field(file, 66) : 0};
}

bool is_supported(const Header& header) {
  const int bits = header.bits;
  if (header.is_run_length()) return bits == (header.compression == kRle8 ? 8 : 4);
  if (header.compression == kNone) {
    return bits == 24 || (std::has_single_bit(static_cast<unsigned>(bits)) && bits <= 32);
  }
  return (header.compression == kFields || header.compression == kAlphaFields) &&
         (bits == 16 || bits == 32) && header.size != kOs2Header;
}

Header read_header(const DecodeJob& job) {
  const Bytes file = job.file;
  Header header{.size = field(file, 14)};
  const size_t data_offset = field(file, 10);
  if (header.size < kCoreHeader || data_offset < kFileHeaderBytes + header.size ||
      data_offset > file.size()) {
    job.throw_damaged("its header is incomplete or invalid");
  }
  const bool core = header.size == kCoreHeader;
  const int64_t height = static_cast<int32_t>(core ? field(file, 20, 2) : field(file, 22));
  header.width = static_cast<int32_t>(field(file, 18, core ? 2 : 4));
  header.height = std::abs(height);
  header.top_down = height < 0;
  header.bits = static_cast<int>(field(file, core ? 24 : 28, 2));
  header.compression = header.size >= 20 ? field(file, 30) : kNone;
  header.data = file.subspan(data_offset);
  if (!is_supported(header)) {
    DecodeJob::throw_unsupported(
        fmt::format("{}-bit BMP with compression {}", header.bits, header.compression));
  }
  if (header.bits <= 8) {
    read_palette(file.first(data_offset), header);
  } else {
    header.masks = read_masks(file, header);
  }
  return header;
}

PixelFormat pixel_format(const Header& header) {
  const auto is_gray = [](const auto& rgb) { return rgb[0] == rgb[1] && rgb[1] == rgb[2]; };
  const bool gray = header.bits <= 8 && std::ranges::all_of(header.palette, is_gray);
  return decoded_format(!gray, header.masks[3] != 0, false);
}

void put_color(const Header& header, uint32_t index, bool gray, uint8_t* row, int64_t x) {
  if (gray) {
    row[x] = header.palette[index][0];
  } else {
    std::memcpy(row + 3 * x, header.palette[index].data(), 3);
  }
}

/// Red and blue change places.
void copy_swapped(const uint8_t* from, uint8_t* to, int width, int channels) {
  for (int x = 0; x < width; ++x, from += channels, to += channels) {
    to[0] = from[2];
    to[1] = from[1];
    to[2] = from[0];
    if (channels == 4) to[3] = from[3];
  }
}

uint8_t masked_sample(uint32_t pixel, uint32_t mask) {
  if (mask == 0) return 0;
  // At most the field's top 16 bits, which is what rescale() takes.
  const int shift = std::max(std::countr_zero(mask), 16 - std::countl_zero(mask));
  const uint32_t value = (pixel & mask) >> shift;
  return mask >> shift == 255 ? value : rescale(value, mask >> shift, 255);
}

void read_rows(const Header& header, const ImageView& image) {
  const int width = image.format.width;
  const int channels = info(image.format.pixels).channels;
  const size_t stride = padded_row_bytes(width, header.bits);
  for (int y = 0; y < image.format.height; ++y) {
    const Bytes from = header.data.subspan(y * stride);
    uint8_t* to = image.planes[0].row(header.image_row(y));
    if (header.bits == 24 || (header.bits == 32 && header.masks == kBgraMasks)) {
      copy_swapped(from.data(), to, width, channels);
    } else if (header.bits <= 8) {
      for (int x = 0; x < width; ++x) {
        put_color(header, packed_sample(from.data(), x, header.bits), channels == 1, to, x);
      }
    } else {
      for (int x = 0; x < width; ++x) {
        const uint32_t pixel = field(from, x * (header.bits / 8), header.bits / 8);
        for (int c = 0; c < channels; ++c) *to++ = masked_sample(pixel, header.masks[c]);
      }
    }
  }
}

/// Pixels that the runs jump over get the first colour of the palette.
void read_runs(const DecodeJob& job, const Header& header, const ImageView& image) {
  enum Escape { kEndOfRow, kEndOfPicture, kJump };
  const bool gray = image.format.pixels == PixelFormat::Gray;
  Bytes rest = header.data;
  const auto take = [&](size_t count) {
    if (rest.size() < count) job.throw_damaged("it ends early");
    return std::exchange(rest, rest.subspan(count)).data();
  };
  int64_t x = 0;
  int64_t y = 0;
  const auto put = [&](uint32_t index) {
    if (x < header.width)
      put_color(header, index, gray, image.planes[0].row(header.image_row(y)), x);
    ++x;
  };
  for (; y < header.height; ++y) {
    for (x = 0; x < header.width;) put(0);
  }
  for (x = 0, y = 0; y < header.height;) {
    const uint8_t* code = take(2);
    if (code[0] > 0) {
      for (int i = 0; i < code[0]; ++i)
        put(packed_sample(code + 1, i % (8 / header.bits), header.bits));
    } else if (code[1] == kEndOfRow) {
      x = 0;
      ++y;
    } else if (code[1] == kEndOfPicture) {
      return;
    } else if (code[1] == kJump) {
      x += *take(1);
      y += *take(1);
    } else {
      const uint8_t* literal = take((code[1] * header.bits + 15) / 16 * 2);
      for (int i = 0; i < code[1]; ++i) put(packed_sample(literal, i, header.bits));
    }
  }
}

void read_metadata(DecodeJob& job, const Header& header) {
  if (header.bits <= 8) job.metadata.stored_as = StoredAs::Palette;
  if (header.size >= kInfoHeader) {
    job.metadata.dpi_x = dpi_from_per_metre(field(job.file, 38));
    job.metadata.dpi_y = dpi_from_per_metre(field(job.file, 42));
  }
  if (header.size >= kV5Header && has_text(job.file, "DEBM", 70)) {  // An embedded profile.
    const size_t offset = kFileHeaderBytes + field(job.file, 126);
    const size_t size = field(job.file, 130);
    if (offset + size > job.file.size()) job.throw_damaged("its ICC profile lies past its end");
    job.metadata.icc = copy_of(job.file.subspan(offset, size));
  }
}

std::vector<uint8_t> make_headers(const EncodeJob& job, int channels, size_t data_bytes) {
  const size_t header_size = channels == 4 ? kV4Header : kInfoHeader;
  const size_t colors = channels == 1 ? 256 : 0;
  const size_t data_offset = kFileHeaderBytes + header_size + 4 * colors;
  if (data_offset + data_bytes > UINT32_MAX) job.throw_failed("a BMP file holds at most 4 GB");
  std::vector<uint8_t> out{'B', 'M'};
  const auto put = [&](size_t value, size_t size = 4) {
    append_uint(out, value, size, ByteOrder::Little);
  };
  put(data_offset + data_bytes);
  put(0);  // Reserved.
  put(data_offset);
  put(header_size);
  put(job.image.format.width);
  put(static_cast<uint32_t>(job.image.format.height * (job.options.top_down ? -1 : 1)));
  put(1, 2);  // Planes.
  put(8 * channels, 2);
  put(channels == 4 ? kFields : kNone);
  put(data_bytes);
  put(per_metre_from_dpi(job.metadata.dpi_x));
  put(per_metre_from_dpi(job.metadata.dpi_y));
  put(colors);
  put(0);  // All colours matter.
  if (channels == 4) {
    for (const uint32_t mask : kBgraMasks) put(mask);
    put(field(bytes_of("BGRs"), 0));  // sRGB.
    out.resize(kFileHeaderBytes + header_size);
  }
  for (size_t level = 0; level < colors; ++level) put(level * 0x010101);
  return out;
}

}  // namespace

void decode_bmp(DecodeJob& job) {
  const Header header = read_header(job);
  if (header.width < 1 || header.height < 1) job.throw_damaged("its size is not positive");
  check_pixel_limit(header.width, header.height, job.options.max_pixels);
  // Some writers leave out the last row's padding.
  const size_t needed = padded_row_bytes(header.width, header.bits) * (header.height - 1) +
                        (header.width * header.bits + 7) / 8;
  if (!header.is_run_length() && header.data.size() < needed) job.throw_damaged("it ends early");
  const ImageView image = job.allocate(pixel_format(header), header.width, header.height);
  if (header.is_run_length()) {
    read_runs(job, header, image);
  } else {
    read_rows(header, image);
  }
  read_metadata(job, header);
}

void encode_bmp(const EncodeJob& job) {
  job.lose_exif();
  job.lose_color_and_xmp();
  const ImageFormat& format = job.image.format;
  const int channels = info(format.pixels).channels;
  std::vector<uint8_t> row(padded_row_bytes(format.width, 8 * channels));
  job.output.append(make_headers(job, channels, row.size() * format.height));
  for (int stored = 0; stored < format.height; ++stored) {
    const int y = job.options.top_down ? stored : format.height - 1 - stored;
    if (channels == 1) {
      std::copy_n(job.image.planes[0].row(y), format.width, row.data());
    } else {
      copy_swapped(job.image.planes[0].row(y), row.data(), format.width, channels);
    }
    job.output.append(row);
  }
}

}  // namespace framelane::codecs
