// EXIF blocks. They start at their TIFF header and may be damaged.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "modules/image/codecs/bytes.h"

namespace framelane::codecs {

/// Where a TIFF header holds the offset of the first directory, and where it ends.
constexpr size_t kTiffDirectoryPointer = 4;
constexpr size_t kTiffHeaderBytes = 8;

/// Nothing unless the block has a header that leads to a directory.
std::optional<ByteOrder> exif_byte_order(std::span<const uint8_t> exif);
/// From 1 to 8. A missing or meaningless tag gives 1, which is upright.
int exif_orientation(std::span<const uint8_t> exif);
/// A block with that tag alone; empty for 1.
std::vector<uint8_t> exif_with_orientation(int orientation);
/// Sets the tag, if there is one, to upright.
void reset_exif_orientation(std::span<uint8_t> exif);
/// Does the same to the copy of the tag that an XMP packet may hold.
void reset_xmp_orientation(std::span<uint8_t> xmp);
/// Sets those tags for the picture's width and height that the block has.
void set_exif_size(std::span<uint8_t> exif, uint32_t width, uint32_t height);
/// `block` from its TIFF header on: some files put JPEG's `Exif\0\0` before it.
std::span<const uint8_t> without_exif_prefix(std::span<const uint8_t> block);
/// A block with the descriptive tags of a TIFF file's first page, and its EXIF and GPS directories.
/// Empty if there are none, or the file is a BigTIFF.
std::vector<uint8_t> exif_from_tiff(std::span<const uint8_t> file);
/// The first directory of the TIFF `file`, joined by the descriptive tags of `exif` and its links
/// to the EXIF and GPS directories. Offsets are not changed, so the file must have the block's byte
/// order, and hold the rest of the block right after its own header.
std::vector<uint8_t> tiff_directory_with_exif(std::span<const uint8_t> file,
                                              std::span<const uint8_t> exif);

/// Whether turning a picture upright exchanges its width and height.
inline bool swaps_sides(int orientation) { return orientation >= 5; }

}  // namespace framelane::codecs
