// EXIF blocks. They start at their TIFF header and may be damaged.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace framelane::codecs {

/// From 1 to 8. A missing or meaningless tag gives 1, which is upright.
int exif_orientation(std::span<const uint8_t> exif);
/// Sets the tag, if there is one, to upright.
void reset_exif_orientation(std::span<uint8_t> exif);
/// Does the same to the copy of the tag that an XMP packet may hold.
void reset_xmp_orientation(std::span<uint8_t> xmp);
/// `block` from its TIFF header on: some files put JPEG's `Exif\0\0` before it.
std::span<const uint8_t> without_exif_prefix(std::span<const uint8_t> block);
/// A block with the descriptive tags of a TIFF file's first page, and its EXIF and GPS directories.
/// Empty if there are none, or the file is a BigTIFF.
std::vector<uint8_t> exif_from_tiff(std::span<const uint8_t> file);

/// Whether turning a picture upright exchanges its width and height.
inline bool swaps_sides(int orientation) { return orientation >= 5; }

}  // namespace framelane::codecs
