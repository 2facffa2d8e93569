#include "modules/image/codecs/jpeg_markers.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "modules/image/codecs/bytes.h"
#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

using namespace std::string_view_literals;

enum Marker : uint8_t {
  kTemporary = 0x01,
  kFirstFrame = 0xC0,
  kHuffmanTables = 0xC4,
  kReserved = 0xC8,
  kArithmeticTables = 0xCC,
  kLastFrame = 0xCF,
  kFirstRestart = 0xD0,
  kStartOfImage = 0xD8,
  kEndOfImage = 0xD9,
  kStartOfScan = 0xDA,
  kApp0 = 0xE0,
  kApp1 = 0xE1,
  kApp2 = 0xE2,
  kApp14 = 0xEE,
};

constexpr auto kJfifName = "JFIF\0"sv;
constexpr auto kExifName = "Exif\0\0"sv;
constexpr auto kXmpName = "http://ns.adobe.com/xap/1.0/\0"sv;
constexpr auto kIccName = "ICC_PROFILE\0"sv;
constexpr size_t kMaxSegmentBytes = 65533;

uint32_t load16(Bytes bytes, size_t offset) { return load_uint(bytes, offset, 2, ByteOrder::Big); }

struct Segment {
  uint8_t marker = 0;
  Bytes content;
};

/// The first segment at or after `offset`, which moves past it. Scan data and stray bytes on the
/// way are passed over.
std::optional<Segment> next_segment(Bytes file, size_t& offset) {
  while (offset + 1 < file.size()) {
    const void* found = std::memchr(&file[offset], 0xFF, file.size() - offset - 1);
    if (found == nullptr) break;
    offset = static_cast<const uint8_t*>(found) - file.data() + 1;
    const uint8_t marker = file[offset];
    const bool is_restart = marker >= kFirstRestart && marker < kStartOfImage;
    if (marker <= kTemporary || marker == 0xFF || is_restart) continue;
    ++offset;
    if (marker == kStartOfImage || marker == kEndOfImage) return Segment{marker, {}};
    const size_t length = std::max<size_t>(load16(file, offset), 2);
    if (length > file.size() - offset) break;
    const Bytes content = file.subspan(offset + 2, length - 2);
    offset += length;
    return Segment{marker, content};
  }
  return std::nullopt;
}

class HeaderReader {
 public:
  /// Returns false for a segment that makes the file unreadable.
  bool take(const Segment& segment) {
    const auto& [marker, content] = segment;
    if (marker == kStartOfImage || marker == kEndOfImage) return false;
    if (marker == kHuffmanTables) {
      header_.has_huffman_tables = true;
    } else if (marker >= kFirstFrame && marker <= kLastFrame) {
      return marker == kReserved || marker == kArithmeticTables || take_frame(marker, content);
    } else if (marker == kApp0 && has_text(content, kJfifName) && content.size() >= 14) {
      take_jfif(content);
    } else if (marker == kApp1) {
      keep_first(content, kExifName, header_.metadata.exif);
      keep_first(content, kXmpName, header_.metadata.xmp);
    } else if (marker == kApp2 && has_text(content, kIccName) && content.size() >= 14) {
      icc_parts_.emplace(content[12], content.subspan(14));
    } else if (marker == kApp14 && has_text(content, "Adobe") && content.size() >= 12) {
      adobe_transform_ = content[11];
    }
    return true;
  }

  std::optional<JpegHeader> finish(size_t scan_offset) {
    if (header_.components == 0) return std::nullopt;
    std::vector<uint8_t>& icc = header_.metadata.icc;
    for (const auto& [number, part] : icc_parts_) icc.insert(icc.end(), part.begin(), part.end());
    header_.metadata.codec = "jpeg";
    header_.orientation = exif_orientation(header_.metadata.exif);
    header_.is_ycbcr_or_gray = header_.components == 1 || (header_.components == 3 && !is_rgb());
    header_.scan_offset = scan_offset;
    return std::move(header_);
  }

 private:
  static void keep_first(Bytes content, std::string_view name, std::vector<uint8_t>& block) {
    if (block.empty() && has_text(content, name)) block = copy_of(content.subspan(name.size()));
  }

  bool take_frame(uint8_t marker, Bytes content) {
    if (header_.components != 0 || content.size() < 6) return false;
    const size_t components = content[5];
    if (components < 1 || components > 4 || content.size() < 6 + 3 * components) return false;
    header_.precision = content[0];
    header_.height = static_cast<int>(load16(content, 1));
    header_.width = static_cast<int>(load16(content, 3));
    header_.components = static_cast<int>(components);
    header_.progressive = (marker & 3) == 2;
    header_.lossless = (marker & 3) == 3;
    header_.arithmetic = (marker & 8) != 0;
    for (size_t i = 0; i < components; ++i) {
      const uint8_t across = content[7 + 3 * i] >> 4;
      const uint8_t down = content[7 + 3 * i] & 15;
      if (across < 1 || across > 4 || down < 1 || down > 4) return false;
      component_ids_[i] = content[6 + 3 * i];
      header_.h_sampling[i] = across;
      header_.v_sampling[i] = down;
    }
    return header_.width > 0 && header_.height > 0;
  }

  void take_jfif(Bytes content) {
    has_jfif_ = true;
    const uint8_t unit = content[7];
    const double units_per_inch = unit == 1 ? 1 : unit == 2 ? 2.54 : 0;
    header_.metadata.dpi_x = load16(content, 8) * units_per_inch;
    header_.metadata.dpi_y = load16(content, 10) * units_per_inch;
  }

  bool is_rgb() const {
    if (has_jfif_) return false;
    return adobe_transform_ ? *adobe_transform_ == 0 : has_text(component_ids_, "RGB");
  }

  JpegHeader header_;
  bool has_jfif_ = false;
  std::optional<uint8_t> adobe_transform_;
  std::array<uint8_t, 4> component_ids_{};
  std::multimap<uint8_t, Bytes> icc_parts_;
};

void append_segment(std::vector<uint8_t>& out, Marker marker, std::initializer_list<Bytes> parts) {
  size_t length = 2;
  for (const Bytes part : parts) length += part.size();
  append_uint(out, 0xFF00 | marker, 2, ByteOrder::Big);
  append_uint(out, length, 2, ByteOrder::Big);
  for (const Bytes part : parts) out.insert(out.end(), part.begin(), part.end());
}

void append_jfif(std::vector<uint8_t>& out, const ImageMetadata& metadata, Diagnostics& lost) {
  const auto fits = [](double dpi) { return dpi >= 0.5 && dpi <= 65535; };
  const bool in_dpi = fits(metadata.dpi_x) && fits(metadata.dpi_y);
  if (has_resolution(metadata) && !in_dpi) {
    lost.push_back(lost_metadata(MetadataPart::Resolution, "JPEG holds 1 to 65535 dpi"));
  }
  std::vector<uint8_t> fields{1, 1, static_cast<uint8_t>(in_dpi)};  // Version 1.01, and the unit.
  append_uint(fields, in_dpi ? std::lround(metadata.dpi_x) : 1, 2, ByteOrder::Big);
  append_uint(fields, in_dpi ? std::lround(metadata.dpi_y) : 1, 2, ByteOrder::Big);
  append_uint(fields, 0, 2, ByteOrder::Big);  // No thumbnail.
  append_segment(out, kApp0, {bytes_of(kJfifName), fields});
}

bool append_app1(std::vector<uint8_t>& out, std::string_view name, Bytes block) {
  if (name.size() + block.size() > kMaxSegmentBytes) return false;
  if (!block.empty()) append_segment(out, kApp1, {bytes_of(name), block});
  return true;
}

bool append_icc(std::vector<uint8_t>& out, Bytes icc) {
  constexpr size_t kPartBytes = kMaxSegmentBytes - kIccName.size() - 2;
  const size_t count = (icc.size() + kPartBytes - 1) / kPartBytes;
  if (count > 255) return false;
  for (size_t i = 0; i < count; ++i) {
    const std::array numbering{static_cast<uint8_t>(i + 1), static_cast<uint8_t>(count)};
    const Bytes rest = icc.subspan(i * kPartBytes);
    append_segment(out, kApp2,
                   {bytes_of(kIccName), numbering, rest.first(std::min(rest.size(), kPartBytes))});
  }
  return true;
}

}  // namespace

std::optional<JpegHeader> read_jpeg_header(Bytes file) {
  if (!has_text(file, "\xFF\xD8")) return std::nullopt;
  HeaderReader reader;
  size_t offset = 2;
  while (const auto segment = next_segment(file, offset)) {
    if (segment->marker == kStartOfScan) return reader.finish(offset);
    if (!reader.take(*segment)) break;
  }
  return std::nullopt;
}

bool has_jpeg_end(Bytes file, const JpegHeader& header) {
  size_t offset = header.scan_offset;
  if (file.size() >= offset + 2 && has_text(file.last(2), "\xFF\xD9")) return true;
  while (const auto segment = next_segment(file, offset)) {
    if (segment->marker == kEndOfImage) return true;
    if (segment->marker == kStartOfImage) break;
  }
  return false;
}

std::vector<uint8_t> jpeg_header_segments(const ImageMetadata& metadata, Diagnostics& lost) {
  std::vector<uint8_t> out;
  append_jfif(out, metadata, lost);
  warn_of_lost_png_color(metadata, lost);
  if (!append_app1(out, kExifName, metadata.exif)) {
    lost.push_back(lost_metadata(MetadataPart::Exif, "JPEG holds at most 64 kB of it"));
  }
  if (!append_icc(out, metadata.icc)) {
    lost.push_back(lost_metadata(MetadataPart::Icc, "JPEG holds at most 16 MB of it"));
  }
  if (!append_app1(out, kXmpName, metadata.xmp)) {
    lost.push_back(lost_metadata(MetadataPart::Xmp, "JPEG holds at most 64 kB of it"));
  }
  return out;
}

std::vector<uint8_t> jpeg_header_with(Bytes file, const ImageMetadata& metadata,
                                      Diagnostics& lost) {
  std::vector<uint8_t> out = jpeg_header_segments(metadata, lost);
  out.insert(out.begin(), {0xFF, kStartOfImage});
  size_t offset = 2;
  while (const auto segment = next_segment(file, offset)) {
    if (segment->marker >= kApp0 && segment->marker <= kApp2) continue;
    append_segment(out, static_cast<Marker>(segment->marker), {segment->content});
    if (segment->marker == kStartOfScan) break;
  }
  return out;
}

}  // namespace framelane::codecs
