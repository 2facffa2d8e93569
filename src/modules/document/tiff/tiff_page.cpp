#include "modules/document/tiff/tiff_page.h"

#include <fmt/core.h>

#include "modules/document/document.h"
#include "modules/document/spool.h"

namespace framelane::document {
namespace {

using codecs::TiffFile;

/// For tags that libtiff passes as arguments of these types.
template <class... Values>
void copy_tags(const TiffFile& from, const TiffFile& to, std::initializer_list<uint32_t> tags) {
  for (const uint32_t tag : tags) {
    const auto copy = [&](Values... values) {
      if (TIFFGetField(from.get(), tag, &values...) != 0) TIFFSetField(to.get(), tag, values...);
    };
    copy(Values{}...);
  }
}

void copy_description(const TiffFile& from, const TiffFile& to) {
  copy_tags<uint32_t>(from, to,
                      {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_ROWSPERSTRIP,
                       TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH});
  copy_tags<uint16_t>(
      from, to,
      {TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_PHOTOMETRIC, TIFFTAG_PLANARCONFIG,
       TIFFTAG_SAMPLEFORMAT, TIFFTAG_ORIENTATION, TIFFTAG_RESOLUTIONUNIT, TIFFTAG_INKSET});
  copy_tags<float>(from, to, {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION});
  copy_tags<uint16_t, uint16_t>(from, to, {TIFFTAG_YCBCRSUBSAMPLING});
  copy_tags<float*>(from, to, {TIFFTAG_YCBCRCOEFFICIENTS, TIFFTAG_REFERENCEBLACKWHITE});
  copy_tags<uint16_t, uint16_t*>(from, to, {TIFFTAG_EXTRASAMPLES});
  copy_tags<uint16_t*, uint16_t*, uint16_t*>(from, to, {TIFFTAG_COLORMAP});
  copy_tags<uint32_t, void*>(from, to, {TIFFTAG_ICCPROFILE, TIFFTAG_XMLPACKET});
  copy_tags<char*>(from, to,
                   {TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE, TIFFTAG_MODEL, TIFFTAG_SOFTWARE,
                    TIFFTAG_DATETIME, TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT});
}

void copy_coding(const TiffFile& from, const TiffFile& to) {
  // The compression comes first, since it brings the other tags into being.
  copy_tags<uint16_t>(from, to, {TIFFTAG_COMPRESSION, TIFFTAG_FILLORDER});
  switch (from.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    case COMPRESSION_CCITTFAX3:
      return copy_tags<uint32_t>(from, to, {TIFFTAG_GROUP3OPTIONS});
    case COMPRESSION_CCITTFAX4:
      return copy_tags<uint32_t>(from, to, {TIFFTAG_GROUP4OPTIONS});
    case COMPRESSION_JPEG:
      return copy_tags<uint32_t, void*>(from, to, {TIFFTAG_JPEGTABLES});
    case COMPRESSION_LZW:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD:
      return copy_tags<uint16_t>(from, to, {TIFFTAG_PREDICTOR});
    default:
      return;
  }
}

void set_lossless_coding(const TiffFile& to) {
  const bool bilevel = to.field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1) == 1 &&
                       to.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1) == 1;
  TIFFSetField(to.get(), TIFFTAG_COMPRESSION,
               bilevel ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE);
}

/// Old-style JPEG points outside its strips, and wide samples have their file's byte order.
bool can_move_strips(const TiffFile& from, const TiffFile& to) {
  return from.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE) != COMPRESSION_OJPEG &&
         (from.field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1) <= 8 ||
          byte_order(from) == byte_order(to));
}

/// A block is a strip or a tile.
void copy_blocks(const TiffFile& from, const TiffFile& to, bool raw) {
  TIFF* in = from.get();
  const bool tiled = TIFFIsTiled(in) != 0;
  const auto read = raw ? (tiled ? TIFFReadRawTile : TIFFReadRawStrip)
                        : (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip);
  const auto write = raw ? (tiled ? TIFFWriteRawTile : TIFFWriteRawStrip)
                         : (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip);
  const uint64_t decoded_size = tiled ? TIFFTileSize64(in) : TIFFStripSize64(in);
  const uint32_t count = tiled ? TIFFNumberOfTiles(in) : TIFFNumberOfStrips(in);
  uint64_t room = kMaxPageBytes;
  for (uint32_t index = 0; index < count; ++index) {
    const uint64_t size = raw ? TIFFGetStrileByteCount(in, index) : decoded_size;
    if (raw && size > from.size()) throw_damaged_tiff("a strip or tile is longer than the file");
    if (size > room) throw_over_limit("the page takes more than 4 GiB");
    room -= size;
    const auto block = std::make_unique_for_overwrite<uint8_t[]>(size);
    const tmsize_t filled = read(in, index, block.get(), static_cast<tmsize_t>(size));
    if (filled <= 0) throw_damaged_tiff(from.error());
    if (write(to.get(), index, block.get(), filled) < 0) throw_unwritable(to);
  }
}

}  // namespace

void copy_tiff_page(const TiffFile& from, const TiffFile& to, Strips strips) {
  const bool raw = strips == Strips::AsStored && can_move_strips(from, to);
  copy_description(from, to);
  raw ? copy_coding(from, to) : set_lossless_coding(to);
  copy_blocks(from, to, raw);
  if (TIFFWriteDirectory(to.get()) == 0) throw_unwritable(to);
}

Payload make_tiff(StepContext& context, size_t expected_size, codecs::ByteOrder order,
                  const std::function<void(const TiffFile&)>& write) {
  codecs::OutputBuffer output(context, expected_size);
  {
    const TiffFile file(output, order, expected_size > kLargestClassicTiff);
    if (file.get() == nullptr) throw_unwritable(file);
    write(file);
  }
  return output.finish("tiff");
}

codecs::ByteOrder byte_order(const TiffFile& file) {
  return TIFFIsBigEndian(file.get()) != 0 ? codecs::ByteOrder::Big : codecs::ByteOrder::Little;
}

void throw_unwritable(const TiffFile& file) {
  if (file.system_error() != 0) Spool::throw_failed(io::error_text(file.system_error()));
  throw Error("E646", fmt::format("cannot put a TIFF file together: {}", file.error()),
              "Check that the page is not damaged, and that TMPDIR has room for the output.");
}

void throw_damaged_tiff(std::string_view detail) {
  throw Error("E641", fmt::format("the TIFF file is damaged or truncated: {}", detail),
              "Copy or export the file again.");
}

}  // namespace framelane::document
