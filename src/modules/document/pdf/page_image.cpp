#include "modules/document/pdf/page_image.h"

#include <algorithm>
#include <cmath>

#include "modules/document/pdf/stream_data.h"

namespace framelane::document {
namespace {

using Coding = StoredPicture::Coding;

constexpr uint64_t kMaxTableBytes = uint64_t{16} << 20;

/// Nothing for a colour space other than grey or RGB, plain or with a profile.
std::optional<int> components_of(const Object& space) {
  const std::vector<Object> parts = items(space);
  const std::string family = parts.empty() ? "" : name_of(parts[0]);
  if (family == "/DeviceGray") return 1;
  if (family == "/DeviceRGB") return 3;
  if (family != "/ICCBased" || parts.size() != 2) return std::nullopt;
  const double count = number_or(entry(parts[1], "/N"), 0);
  return count == 1 || count == 3 ? std::optional(static_cast<int>(count)) : std::nullopt;
}

bool is_indexed(const Object& space) {
  const std::vector<Object> parts = items(space);
  return parts.size() == 4 && name_of(parts[0]) == "/Indexed";
}

std::string table_of(Object object) {
  return object.isString() ? object.getStringValue() : StreamData(object).decode(kMaxTableBytes);
}

void read_profile(const Object& space, StoredPicture& picture) {
  const std::vector<Object> parts = items(space);
  if (parts.size() == 2)
    picture.metadata.icc = codecs::copy_of(codecs::bytes_of(table_of(parts[1])));
}

bool read_palette(const Object& space, StoredPicture& picture) {
  const std::vector<Object> parts = items(space);
  const std::optional<int> components = components_of(parts[1]);
  if (!components || picture.bits > 8) return false;
  const std::string table = table_of(parts[3]);
  const size_t colors =
      std::min({table.size() / *components, size_t{1} << picture.bits,
                static_cast<size_t>(std::clamp(number_or(parts[2], 0), 0.0, 255.0)) + 1});
  for (size_t i = 0; i < 3 * colors; ++i)
    picture.palette.push_back(table[*components == 3 ? i : i / 3]);

  const std::vector<uint8_t> white_first{255, 255, 255, 0, 0, 0};
  const std::vector<uint8_t> black_first{0, 0, 0, 255, 255, 255};
  if (picture.bits == 1 && (picture.palette == white_first || picture.palette == black_first)) {
    picture.zero_is_white = picture.palette == white_first;
    picture.palette.clear();
  } else if (*components == 3) {
    read_profile(parts[1], picture);
  }
  return colors > 0;
}

/// Follows a /Decode that leaves the samples alone, or inverts grey ones.
bool read_decode(const Object& image, StoredPicture& picture) {
  std::vector<double> given;
  for (const Object& item : items(entry(image, "/Decode"))) given.push_back(number_or(item, NAN));
  const double top = picture.palette.empty() ? 1 : (1 << picture.bits) - 1;
  std::vector<double> unchanged;
  for (int c = 0; c < picture.components; ++c) unchanged.insert(unchanged.end(), {0, top});
  if (given.empty() || given == unchanged) return true;
  picture.zero_is_white = !picture.zero_is_white;
  return picture.components == 1 && picture.palette.empty() && given == std::vector<double>{1, 0};
}

bool read_colors(const PlacedImage& image, StoredPicture& picture) {
  if (is_true(entry(image.stream, "/ImageMask"))) {
    picture.bits = 1;
    return image.black_fill;
  }
  const double bits = number_or(entry(image.stream, "/BitsPerComponent"), 0);
  if (bits != 1 && bits != 2 && bits != 4 && bits != 8 && bits != 16) return false;
  picture.bits = static_cast<int>(bits);
  const Object space = entry(image.stream, "/ColorSpace");
  if (is_indexed(space)) return read_palette(space, picture);
  const std::optional<int> components = components_of(space);
  if (!components) return false;
  picture.components = *components;
  if (picture.bits > 1) read_profile(space, picture);
  return true;
}

/// TIFF has no counterpart of some variants.
std::optional<Coding> fax_coding(const Filter& filter) {
  const long long k = filter.parameter("/K", 0);
  const bool aligned = filter.parameter("/EncodedByteAlign", 0) != 0;
  if (k < 0) return aligned ? std::nullopt : std::optional(Coding::Group4);
  if (filter.parameter("/EndOfLine", 0) != 0) {
    return k == 0 ? Coding::Group3 : Coding::Group3TwoDimensional;
  }
  return k == 0 && aligned ? std::optional(Coding::Huffman) : std::nullopt;
}

bool read_coding(const Object& image, StoredPicture& picture) {
  const std::vector<Filter> filters = filters_of(image);
  const auto last = std::ranges::find_if_not(filters, &Filter::is_general);
  if (last == filters.end()) return true;
  if (last + 1 != filters.end() || !picture.palette.empty()) return false;
  if (last->name == "/DCTDecode") {
    picture.coding = Coding::Jpeg;
    return picture.bits == 8 && !picture.zero_is_white &&
           (picture.components == 1 || last->parameter("/ColorTransform", 1) == 1);
  }
  constexpr int kDefaultColumns = 1728;
  const std::optional<Coding> coding = fax_coding(*last);
  if (last->name != "/CCITTFaxDecode" || !coding || picture.bits * picture.components != 1 ||
      last->parameter("/Columns", kDefaultColumns) != picture.width) {
    return false;
  }
  picture.coding = *coding;
  if (last->parameter("/BlackIs1", 0) == 0) picture.zero_is_white = !picture.zero_is_white;
  return true;
}

bool is_masked(const Object& image) {
  return !entry(image, "/Mask").isNull() || !entry(image, "/SMask").isNull();
}

int side_of(const Object& image, const char* key) {
  const double side = number_or(entry(image, key), 0);
  if (!(side >= 1)) throw_damaged_pdf("an image has no size");
  return static_cast<int>(std::min<double>(side, INT32_MAX));
}

}  // namespace

Tones tones_of(const PlacedImage& image) {
  if (is_true(entry(image.stream, "/ImageMask"))) {
    return image.black_fill ? Tones::Bilevel : Tones::Color;
  }
  if (components_of(entry(image.stream, "/ColorSpace")) != 1) return Tones::Color;
  const bool one_bit = number_or(entry(image.stream, "/BitsPerComponent"), 8) == 1;
  return one_bit && entry(image.stream, "/SMask").isNull() ? Tones::Bilevel : Tones::Gray;
}

bool is_lossy(const PlacedImage& image) {
  return std::ranges::any_of(filters_of(image.stream), [](const Filter& filter) {
    return filter.name == "/DCTDecode" || filter.name == "/JPXDecode";
  });
}

std::optional<StoredPicture> as_stored_picture(const PlacedImage& image,
                                               const PageGeometry& geometry) {
  Object stream = image.stream;
  if (!image.plain || !stream.isStream() || is_masked(stream)) return std::nullopt;
  StoredPicture picture{.width = side_of(stream, "/Width"), .height = side_of(stream, "/Height")};
  if (!read_colors(image, picture) || !read_decode(stream, picture) ||
      !read_coding(stream, picture)) {
    return std::nullopt;
  }
  const Matrix& placement = image.placement;
  picture.orientation = orientation_of(placement);
  picture.metadata.dpi_x =
      picture.width * geometry.units_per_inch / std::hypot(placement.a, placement.b);
  picture.metadata.dpi_y =
      picture.height * geometry.units_per_inch / std::hypot(placement.c, placement.d);
  return picture;
}

}  // namespace framelane::document
