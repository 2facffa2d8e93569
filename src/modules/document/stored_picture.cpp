#include "modules/document/stored_picture.h"

#include <algorithm>
#include <array>

#include "modules/document/tiff/tiff_page.h"
#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/jpeg_markers.h"

namespace framelane::document {
namespace {

using Coding = StoredPicture::Coding;

Payload wrap_jpeg(const StoredPicture& picture, const ImageMetadata& metadata, codecs::Bytes data,
                  StepContext& context) {
  const auto header = codecs::read_jpeg_header(data);
  if (!header || !header->is_ycbcr_or_gray || header->components != picture.components ||
      header->width != picture.width || header->height != picture.height) {
    return {};
  }
  Diagnostics lost;
  const std::vector<uint8_t> head = codecs::jpeg_header_with(data, metadata, lost);
  const codecs::Bytes scans = data.subspan(header->scan_offset);
  Payload file =
      context.allocate(EncodedFormat{"jpeg", head.size() + scans.size()}, MemoryType::Host);
  std::ranges::copy(scans, std::ranges::copy(head, file.bytes().begin()).out);
  return file;
}

void set_coding(TIFF* tiff, Coding coding) {
  if (coding == Coding::Samples) return;
  TIFFSetField(tiff, TIFFTAG_COMPRESSION,
               coding == Coding::Group4    ? COMPRESSION_CCITTFAX4
               : coding == Coding::Huffman ? COMPRESSION_CCITTRLE
                                           : COMPRESSION_CCITTFAX3);
  if (coding == Coding::Group3TwoDimensional) {
    TIFFSetField(tiff, TIFFTAG_GROUP3OPTIONS, GROUP3OPT_2DENCODING);
  }
}

void set_colors(TIFF* tiff, const StoredPicture& picture) {
  if (picture.palette.empty()) {
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 picture.components == 3 ? PHOTOMETRIC_RGB
                 : picture.zero_is_white ? PHOTOMETRIC_MINISWHITE
                                         : PHOTOMETRIC_MINISBLACK);
    return;
  }
  // As in a PDF, an index past the palette's end means its last colour.
  std::array<std::array<uint16_t, 256>, 3> maps{};
  for (size_t index = 0; index < 256; ++index) {
    const size_t start = std::min(3 * index, picture.palette.size() - 3);
    for (size_t c = 0; c < 3; ++c) maps[c][index] = picture.palette[start + c] * 257;
  }
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
  TIFFSetField(tiff, TIFFTAG_COLORMAP, maps[0].data(), maps[1].data(), maps[2].data());
}

}  // namespace

Payload wrap_picture(const StoredPicture& picture, codecs::Bytes data, StepContext& context) {
  ImageMetadata metadata = picture.metadata;
  metadata.exif = codecs::exif_with_orientation(picture.orientation);
  if (picture.coding == Coding::Jpeg) return wrap_jpeg(picture, metadata, data, context);

  const size_t size = data.size() + metadata.icc.size();
  return make_tiff(context, size, codecs::ByteOrder::Big, [&](const codecs::TiffFile& file) {
    TIFF* tiff = file.get();
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, picture.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, picture.height);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, picture.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, picture.bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, picture.components);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set_coding(tiff, picture.coding);
    set_colors(tiff, picture);
    file.set_metadata(metadata);
    // libtiff does not change raw data.
    if (TIFFWriteRawStrip(tiff, 0, const_cast<uint8_t*>(data.data()), std::ssize(data)) < 0) {
      throw_unwritable(file);
    }
  });
}

}  // namespace framelane::document
