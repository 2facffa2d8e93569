// Moving one page between TIFF files.
#pragma once

#include <functional>

#include "modules/image/codecs/tiff_file.h"

namespace framelane::document {

/// Above this, files are BigTIFF. It leaves room below 4 GiB for the directories.
inline constexpr uint64_t kLargestClassicTiff = 4'000'000'000;

enum class Strips {
  AsStored,    ///< Where the destination can hold them so; otherwise like Compressed.
  Compressed,  ///< Decoded, and written without loss.
};

/// Appends the current page of `from` to `to`, with the tags that describe it, but without its
/// EXIF and GPS directories. Throws Error E641 if it cannot be read, and E646 if it cannot be
/// written.
void copy_tiff_page(const codecs::TiffFile& from, const codecs::TiffFile& to, Strips strips);

/// The file that `write` fills in.
Payload make_tiff(StepContext& context, size_t expected_size, codecs::ByteOrder order,
                  const std::function<void(const codecs::TiffFile&)>& write);

codecs::ByteOrder byte_order(const codecs::TiffFile& file);
[[noreturn]] void throw_damaged_tiff(std::string_view detail);
[[noreturn]] void throw_unwritable(const codecs::TiffFile& file);

}  // namespace framelane::document
