#include "modules/image/codecs/exif.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>

namespace framelane::codecs {
namespace {

constexpr uint32_t kClassicTiff = 42;
constexpr uint32_t kShortType = 3;
constexpr uint32_t kLongType = 4;
constexpr size_t kEntryBytes = 12;

constexpr uint32_t kWidthTag = 0x0100;
constexpr uint32_t kHeightTag = 0x0101;
constexpr uint32_t kOrientationTag = 0x0112;
constexpr uint32_t kExifDirectoryTag = 0x8769;
constexpr uint32_t kPixelWidthTag = 0xA002;
constexpr uint32_t kPixelHeightTag = 0xA003;
constexpr std::array kDirectoryTags{kExifDirectoryTag, 0x8825U, 0xA005U};  // EXIF, GPS, interop.
constexpr std::array kResolutionTags{0x11AU, 0x11BU, 0x128U};
constexpr std::array kDescriptiveTags{
    0x10DU,  0x10EU,  0x10FU,  0x110U,            // Document name, description, make, model.
    0x131U,  0x132U,  0x13BU,  0x13CU,  0x8298U,  // Software, date, artist, computer, copyright.
    0x4746U, 0x4749U,                             // Ratings.
    0x9C9BU, 0x9C9CU, 0x9C9DU, 0x9C9EU, 0x9C9FU,  // Windows' title, comment, keywords and so on.
};

bool is_among(std::span<const uint32_t> tags, uint32_t tag) {
  return std::ranges::count(tags, tag) > 0;
}

/// Reads the directories of an EXIF block or a TIFF file. Directories and entries are offsets.
struct Directories {
  explicit Directories(Bytes content)
      : bytes(content), order(has_text(content, "II") ? ByteOrder::Little : ByteOrder::Big) {}

  uint32_t load(size_t offset, size_t size) const { return load_uint(bytes, offset, size, order); }
  size_t first() const { return load(kTiffDirectoryPointer, 4); }
  uint32_t tag(size_t entry) const { return load(entry, 2); }
  uint32_t type(size_t entry) const { return load(entry + 2, 2); }
  size_t target(size_t entry) const { return load(entry + 8, 4); }

  /// Those that are all there.
  std::vector<size_t> entries(size_t directory) const {
    std::vector<size_t> found;
    if (directory < kTiffHeaderBytes) return found;
    for (size_t i = 0; i < load(directory, 2); ++i) {
      const size_t entry = directory + 2 + i * kEntryBytes;
      if (entry + kEntryBytes > bytes.size()) break;
      found.push_back(entry);
    }
    return found;
  }

  std::optional<size_t> find(size_t directory, uint32_t wanted) const {
    for (const size_t entry : entries(directory)) {
      if (tag(entry) == wanted) return entry;
    }
    return std::nullopt;
  }

  size_t value_bytes(size_t entry) const {
    static constexpr std::array<size_t, 14> kTypeBytes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    return type(entry) < kTypeBytes.size() ? kTypeBytes[type(entry)] * load(entry + 4, 4) : 0;
  }

  bool has_value(size_t entry) const {
    const size_t size = value_bytes(entry);
    return size > 0 && (size <= 4 || target(entry) + size <= bytes.size());
  }

  Bytes bytes;
  ByteOrder order;
};

struct Field {
  size_t offset;
  size_t size;
  ByteOrder order;
};

std::optional<Field> find_orientation(Bytes exif) {
  if (!exif_byte_order(exif)) return std::nullopt;
  const Directories block(exif);
  const auto entry = block.find(block.first(), kOrientationTag);
  if (!entry) return std::nullopt;
  // The standard asks for a short, but some cameras write a long.
  return Field{*entry + 8, block.type(*entry) == kLongType ? 4U : 2U, block.order};
}

/// Sets the tag, if the directory has it. A short that cannot hold `value` becomes a long.
void set_number(std::span<uint8_t> exif, size_t directory, uint32_t tag, uint32_t value) {
  const Directories block(exif);
  const auto entry = block.find(directory, tag);
  if (!entry) return;
  const bool is_short = block.type(*entry) == kShortType && value <= UINT16_MAX;
  store_uint(exif.subspan(*entry + 2, 2), is_short ? kShortType : kLongType, block.order);
  store_uint(exif.subspan(*entry + 4, 4), 1, block.order);
  store_uint(exif.subspan(*entry + 8, is_short ? 2 : 4), value, block.order);
}

/// Copies directories out of a TIFF file, with the values that they point to.
class DirectoryCopier {
 public:
  explicit DirectoryCopier(Bytes file) : file_(file) {}

  std::vector<uint8_t> copy_first_page() {
    if (file_.load(2, 2) != kClassicTiff) return {};
    out_ = copy_of(file_.bytes.first(kTiffDirectoryPointer));
    append_uint(out_, kTiffHeaderBytes, 4, file_.order);
    if (copy_directory(file_.first(), 0) == 0) return {};
    return std::move(out_);
  }

 private:
  /// Far above any real block. Entries may share one value, so the file's size is no bound.
  static constexpr size_t kMaxBytes = size_t{16} << 20;

  bool is_wanted(size_t entry, int depth) const {
    if (!file_.has_value(entry)) return false;
    const uint32_t tag = file_.tag(entry);
    if (is_among(kDirectoryTags, tag)) return depth < 2;
    return depth > 0 || is_among(kDescriptiveTags, tag) ||
           (tag == kOrientationTag && file_.load(entry + 8, 2) != 1);
  }

  /// The wanted entries, by tag. Taking each tag once bounds the work on a damaged file.
  std::map<uint32_t, size_t> wanted_entries(size_t directory, int depth) const {
    std::map<uint32_t, size_t> wanted;
    for (const size_t entry : file_.entries(directory)) {
      if (is_wanted(entry, depth)) wanted.emplace(file_.tag(entry), entry);
    }
    return wanted;
  }

  /// Appends the directory to the block, and returns how many entries it has there.
  size_t copy_directory(size_t directory, int depth) {
    const std::map<uint32_t, size_t> entries = wanted_entries(directory, depth);
    append_uint(out_, entries.size(), 2, file_.order);
    size_t copy = out_.size();
    out_.resize(copy + entries.size() * kEntryBytes + 4);
    for (const auto& [tag, entry] : entries) {
      std::copy_n(&file_.bytes[entry], kEntryBytes, &out_[copy]);
      const size_t size = file_.value_bytes(entry);
      if (is_among(kDirectoryTags, tag)) {
        point_at_end(copy);
        copy_directory(file_.target(entry), depth + 1);
      } else if (size > 4 && out_.size() + size > kMaxBytes) {
        std::fill_n(&out_[copy + 4], 8, 0);  // Leaves the entry with no values.
      } else if (size > 4) {
        point_at_end(copy);
        const Bytes value = file_.bytes.subspan(file_.target(entry), size);
        out_.insert(out_.end(), value.begin(), value.end());
        out_.resize(out_.size() + size % 2);
      }
      copy += kEntryBytes;
    }
    return entries.size();
  }

  void point_at_end(size_t copied_entry) {
    store_uint(std::span(out_).subspan(copied_entry + 8, 4), out_.size(), file_.order);
  }

  Directories file_;
  std::vector<uint8_t> out_;
};

/// Whether an entry of a block's first directory is sound, and true of a TIFF page of its picture.
bool suits_tiff_page(const Directories& block, size_t entry) {
  if (!block.has_value(entry)) return false;
  const uint32_t tag = block.tag(entry);
  if (is_among(kDirectoryTags, tag)) return !block.entries(block.target(entry)).empty();
  return is_among(kDescriptiveTags, tag) || is_among(kResolutionTags, tag);
}

}  // namespace

std::optional<ByteOrder> exif_byte_order(Bytes exif) {
  if (!has_text(exif, "II") && !has_text(exif, "MM")) return std::nullopt;
  const Directories block(exif);
  if (block.first() < kTiffHeaderBytes || block.first() + 2 > exif.size()) return std::nullopt;
  return block.order;
}

int exif_orientation(Bytes exif) {
  const auto field = find_orientation(exif);
  const uint32_t value = field ? load_uint(exif, field->offset, field->size, field->order) : 1;
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

std::vector<uint8_t> exif_with_orientation(int orientation) {
  if (orientation == 1) return {};
  // The header, then a directory of one entry: tag, type SHORT, count and value.
  return {'I',
          'I',
          42,
          0,
          8,
          0,
          0,
          0,
          1,
          0,
          0x12,
          1,
          3,
          0,
          1,
          0,
          0,
          0,
          static_cast<uint8_t>(orientation),
          0,
          0,
          0,
          0,
          0,
          0,
          0};
}

void reset_exif_orientation(std::span<uint8_t> exif) {
  const auto field = find_orientation(exif);
  if (field) store_uint(exif.subspan(field->offset, field->size), 1, field->order);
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

void set_exif_size(std::span<uint8_t> exif, uint32_t width, uint32_t height) {
  if (!exif_byte_order(exif)) return;
  const Directories block(exif);
  set_number(exif, block.first(), kWidthTag, width);
  set_number(exif, block.first(), kHeightTag, height);
  if (const auto link = block.find(block.first(), kExifDirectoryTag)) {
    set_number(exif, block.target(*link), kPixelWidthTag, width);
    set_number(exif, block.target(*link), kPixelHeightTag, height);
  }
}

std::vector<uint8_t> exif_from_tiff(Bytes file) { return DirectoryCopier(file).copy_first_page(); }

std::vector<uint8_t> tiff_directory_with_exif(Bytes file, Bytes exif) {
  const Directories page(file);
  const Directories block(exif);
  std::map<uint32_t, Bytes> entries;  // In rising order, and the file's own come first.
  for (const size_t entry : page.entries(page.first())) {
    entries.emplace(page.tag(entry), file.subspan(entry, kEntryBytes));
  }
  for (const size_t entry : block.entries(block.first())) {
    if (suits_tiff_page(block, entry)) {
      entries.emplace(block.tag(entry), exif.subspan(entry, kEntryBytes));
    }
  }
  std::vector<uint8_t> directory;
  append_uint(directory, entries.size(), 2, page.order);
  for (const auto& [tag, entry] : entries) std::ranges::copy(entry, std::back_inserter(directory));
  append_uint(directory, 0, 4, page.order);  // No page follows.
  return directory;
}

Bytes without_exif_prefix(Bytes block) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  return has_text(block, kPrefix) ? block.subspan(kPrefix.size()) : block;
}

}  // namespace framelane::codecs
