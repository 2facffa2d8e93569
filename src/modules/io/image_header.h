#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace framelane::io {

struct ImageHeader {
  std::string_view codec;  ///< Empty when the bytes are of no image format.
  int width = 0;           ///< As stored, before any EXIF rotation; zero when unknown.
  int height = 0;
};

/// What the first bytes of a file tell. They may be cut short anywhere.
ImageHeader sniff_image(std::string_view bytes);
/// Up to `length` bytes of a regular file. Unset, with errno set, if it cannot be read.
std::optional<std::string> try_read_file_start(const std::string& path, size_t length);
/// The same, and no bytes if it cannot be read.
std::string read_file_start(const std::string& path, size_t length);
/// Sniffs up to `length` bytes of a regular file. One that cannot be read is no image.
ImageHeader sniff_image_file(const std::string& path, size_t length);
/// Whether pictures have this extension, in any letter case, even if Framelane cannot decode them.
bool is_image_extension(std::string_view extension);

}  // namespace framelane::io
