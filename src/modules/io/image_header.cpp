#include "modules/io/image_header.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>

#include "core/text.h"
#include "modules/io/posix_file.h"

namespace framelane::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kWhitespace = " \t\r\n";

/// Empty unless all of it is there.
std::string_view slice(std::string_view bytes, size_t at, size_t length) {
  return at + length <= bytes.size() ? bytes.substr(at, length) : std::string_view();
}

uint32_t big_endian(std::string_view bytes, size_t at, size_t length) {
  uint32_t value = 0;
  for (const uint8_t byte : slice(bytes, at, length)) value = value << 8 | byte;
  return value;
}

uint32_t little_endian(std::string_view bytes, size_t at, size_t length) {
  uint32_t value = 0;
  int shift = 0;
  for (const uint8_t byte : slice(bytes, at, length)) {
    value |= uint32_t{byte} << std::exchange(shift, shift + 8);
  }
  return value;
}

ImageHeader sized(std::string_view codec, int64_t width, int64_t height) {
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxImageSide) return {codec};
  return {codec, static_cast<int>(width), static_cast<int>(height)};
}

ImageHeader sniff_jpeg(std::string_view bytes) {
  size_t at = 2;
  while (big_endian(bytes, at, 1) == 0xFF) {
    const uint32_t marker = big_endian(bytes, at + 1, 1);
    const bool starts_frame =
        (marker & 0xF0) == 0xC0 && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
    if (starts_frame) {
      return sized("jpeg", big_endian(bytes, at + 7, 2), big_endian(bytes, at + 5, 2));
    }
    at += marker == 0xFF ? 1 : 2 + big_endian(bytes, at + 2, 2);
  }
  return {"jpeg"};
}

ImageHeader sniff_webp(std::string_view bytes) {
  if (bytes.size() < 30) return {"webp"};
  const std::string_view chunk = slice(bytes, 12, 4);
  if (chunk == "VP8X") {
    return sized("webp", little_endian(bytes, 24, 3) + 1, little_endian(bytes, 27, 3) + 1);
  }
  if (chunk == "VP8L") {
    const uint32_t bits = little_endian(bytes, 21, 4);
    return sized("webp", (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1);
  }
  return sized("webp", little_endian(bytes, 26, 2) & 0x3FFF, little_endian(bytes, 28, 2) & 0x3FFF);
}

/// Text may start with `BM` too, so the size of the second header must be a known one.
ImageHeader sniff_bmp(std::string_view bytes) {
  const uint32_t header_size = little_endian(bytes, 14, 4);
  if (header_size == 12) {
    return sized("bmp", little_endian(bytes, 18, 2), little_endian(bytes, 20, 2));
  }
  if (header_size < 16 || header_size > 124) return {};
  const int64_t height = static_cast<int32_t>(little_endian(bytes, 22, 4));
  return sized("bmp", little_endian(bytes, 18, 4), std::abs(height));
}

/// Removes spaces, comments and one number from `text`. Zero when there is none.
int64_t take_pnm_number(std::string_view& text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(kWhitespace), text.size()));
    if (!text.starts_with('#')) break;
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  int64_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(end - text.data());
  return number;
}

/// Text may start with `P1` too, so a size must follow.
ImageHeader sniff_pnm(std::string_view bytes) {
  if (bytes.size() < 3 || bytes[1] < '1' || bytes[1] > '6') return {};
  if (kWhitespace.find(bytes[2]) == std::string_view::npos) return {};
  bytes.remove_prefix(2);
  const int64_t width = take_pnm_number(bytes);
  const int64_t height = take_pnm_number(bytes);
  return width > 0 && height > 0 ? sized("pnm", width, height) : ImageHeader{};
}

ImageHeader sniff_iso_media(std::string_view brand) {
  if (is_one_of(brand, {"avif", "avis"})) return {"avif"};
  if (is_one_of(brand, {"heic", "heix", "heim", "heis", "hevc", "mif1", "msf1"})) return {"heic"};
  return {};
}

}  // namespace

ImageHeader sniff_image(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8\xFF")) return sniff_jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) {
    return sized("png", big_endian(bytes, 16, 4), big_endian(bytes, 20, 4));
  }
  if (bytes.starts_with("RIFF") && slice(bytes, 8, 4) == "WEBP") return sniff_webp(bytes);
  if (is_one_of(slice(bytes, 0, 4), {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) return {"tiff"};
  if (is_one_of(slice(bytes, 0, 6), {"GIF87a", "GIF89a"})) return {"gif"};
  if (slice(bytes, 4, 4) == "ftyp") return sniff_iso_media(slice(bytes, 8, 4));
  if (bytes.starts_with("BM")) return sniff_bmp(bytes);
  if (bytes.starts_with('P')) return sniff_pnm(bytes);
  return {};
}

std::optional<std::string> try_read_file_start(const std::string& path, size_t length) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  std::string bytes(length, '\0');
  const ssize_t count = pread(file.get(), bytes.data(), length, 0);
  if (count < 0) return std::nullopt;
  bytes.resize(count);
  return bytes;
}

std::string read_file_start(const std::string& path, size_t length) {
  return try_read_file_start(path, length).value_or("");
}

ImageHeader sniff_image_file(const std::string& path, size_t length) {
  return sniff_image(read_file_start(path, length));
}

bool is_image_extension(std::string_view extension) {
  return is_one_of(lower_case(extension),
                   {"jpg", "jpeg", "jpe", "jfif", "png", "tif",  "tiff", "webp", "bmp", "pnm",
                    "ppm", "pgm",  "pbm", "pam",  "gif", "heic", "heif", "avif", "jxl", "jp2"});
}

}  // namespace framelane::io
