#include "modules/image/codecs/exif.h"

#include <algorithm>
#include <array>
#include <optional>

#include "modules/image/codecs/bytes.h"

namespace framelane::codecs {
namespace {

constexpr uint32_t kOrientationTag = 0x0112;
constexpr uint32_t kLongType = 4;
constexpr size_t kEntryBytes = 12;

struct Field {
  size_t offset;
  size_t size;
  ByteOrder order;
};

std::optional<Field> find_orientation(Bytes exif) {
  if (!has_text(exif, "II") && !has_text(exif, "MM")) return std::nullopt;
  const ByteOrder order = exif[0] == 'I' ? ByteOrder::Little : ByteOrder::Big;
  const size_t directory = load_uint(exif, 4, 4, order);
  const size_t entries = load_uint(exif, directory, 2, order);
  for (size_t i = 0; i < entries; ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (entry + kEntryBytes > exif.size()) break;
    if (load_uint(exif, entry, 2, order) != kOrientationTag) continue;
    // The standard asks for a short, but some cameras write a long.
    const size_t size = load_uint(exif, entry + 2, 2, order) == kLongType ? 4 : 2;
    return Field{entry + 8, size, order};
  }
  return std::nullopt;
}

/// Copies directories out of a TIFF file, with the values that they point to.
class DirectoryCopier {
 public:
  explicit DirectoryCopier(Bytes file)
      : file_(file), order_(has_text(file, "II") ? ByteOrder::Little : ByteOrder::Big) {}

  std::vector<uint8_t> copy_first_page() {
    constexpr uint32_t kClassicTiff = 42;
    if (load(2, 2) != kClassicTiff) return {};
    out_ = copy_of(file_.first(4));
    append_uint(out_, 8, 4, order_);
    if (copy_directory(load(4, 4), 0) == 0) return {};
    return std::move(out_);
  }

 private:
  /// Far above any real block. Entries may share one value, so the file's size is no bound.
  static constexpr size_t kMaxBytes = size_t{16} << 20;
  static constexpr std::array kDirectoryTags{0x8769U, 0x8825U, 0xA005U};  // EXIF, GPS, interop.
  /// Description, make, model, date, artist and copyright.
  static constexpr std::array kDescriptiveTags{0x10EU, 0x10FU, 0x110U, 0x132U, 0x13BU, 0x8298U};

  uint32_t load(size_t offset, size_t size) const { return load_uint(file_, offset, size, order_); }

  bool points_to_directory(size_t entry) const {
    return std::ranges::count(kDirectoryTags, load(entry, 2)) > 0;
  }

  size_t value_bytes(size_t entry) const {
    static constexpr std::array<size_t, 14> kTypeBytes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    const size_t type = load(entry + 2, 2);
    return type < kTypeBytes.size() ? kTypeBytes[type] * load(entry + 4, 4) : 0;
  }

  bool is_wanted(size_t entry, int depth) const {
    const size_t size = value_bytes(entry);
    if (size == 0 || (size > 4 && load(entry + 8, 4) + size > file_.size())) return false;
    if (points_to_directory(entry)) return depth < 2;
    const uint32_t tag = load(entry, 2);
    return depth > 0 || std::ranges::count(kDescriptiveTags, tag) > 0 ||
           (tag == kOrientationTag && load(entry + 8, 2) != 1);
  }

  /// The wanted entries. Tags must rise, which also bounds the work on a damaged file.
  std::vector<size_t> wanted_entries(size_t directory, int depth) const {
    std::vector<size_t> entries;
    for (size_t i = 0; i < load(directory, 2); ++i) {
      const size_t entry = directory + 2 + i * kEntryBytes;
      if (entry + kEntryBytes > file_.size()) break;
      const bool rises = entries.empty() || load(entry, 2) > load(entries.back(), 2);
      if (rises && is_wanted(entry, depth)) entries.push_back(entry);
    }
    return entries;
  }

  /// Appends the directory to the block, and returns how many entries it has there.
  size_t copy_directory(size_t directory, int depth) {
    const std::vector<size_t> entries = wanted_entries(directory, depth);
    append_uint(out_, entries.size(), 2, order_);
    size_t copy = out_.size();
    out_.resize(copy + entries.size() * kEntryBytes + 4);
    for (const size_t entry : entries) {
      std::copy_n(&file_[entry], kEntryBytes, &out_[copy]);
      const size_t size = value_bytes(entry);
      if (points_to_directory(entry)) {
        point_at_end(copy);
        copy_directory(load(entry + 8, 4), depth + 1);
      } else if (size > 4 && out_.size() + size > kMaxBytes) {
        std::fill_n(&out_[copy + 4], 8, 0);  // Leaves the entry with no values.
      } else if (size > 4) {
        point_at_end(copy);
        const Bytes value = file_.subspan(load(entry + 8, 4), size);
        out_.insert(out_.end(), value.begin(), value.end());
        out_.resize(out_.size() + size % 2);
      }
      copy += kEntryBytes;
    }
    return entries.size();
  }

  void point_at_end(size_t copied_entry) {
    std::vector<uint8_t> offset;
    append_uint(offset, out_.size(), 4, order_);
    std::ranges::copy(offset, &out_[copied_entry + 8]);
  }

  Bytes file_;
  ByteOrder order_;
  std::vector<uint8_t> out_;
};

}  // namespace

int exif_orientation(Bytes exif) {
  const auto field = find_orientation(exif);
  const uint32_t value = field ? load_uint(exif, field->offset, field->size, field->order) : 1;
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

void reset_exif_orientation(std::span<uint8_t> exif) {
  const auto field = find_orientation(exif);
  if (!field) return;
  const std::span<uint8_t> value = exif.subspan(field->offset, field->size);
  std::ranges::fill(value, 0);
  (field->order == ByteOrder::Little ? value.front() : value.back()) = 1;
}

void reset_xmp_orientation(std::span<uint8_t> xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  const std::string_view text(reinterpret_cast<const char*>(xmp.data()), xmp.size());
  const size_t name = text.find(kName);
  if (name == std::string_view::npos) return;
  // It is an attribute or an element.
  const size_t value = text.find_first_not_of("=\"'> \t\r\n", name + kName.size());
  if (value != std::string_view::npos && xmp[value] >= '2' && xmp[value] <= '8') xmp[value] = '1';
}

std::vector<uint8_t> exif_from_tiff(Bytes file) { return DirectoryCopier(file).copy_first_page(); }

Bytes without_exif_prefix(Bytes block) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  return has_text(block, kPrefix) ? block.subspan(kPrefix.size()) : block;
}

}  // namespace framelane::codecs
