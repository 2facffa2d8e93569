#include "modules/document/pdf/pdf_picture.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "modules/image/codecs/jpeg_markers.h"
#include "modules/image/codecs/policy.h"
#include "modules/image/codecs/tiff_file.h"

namespace framelane::document {
namespace {

using codecs::Bytes;
using codecs::has_text;

[[noreturn]] void throw_unsuitable() {
  throw Error("E645", "a page is encoded in a way that a PDF file cannot take",
              "Give DocumentWriter pixels, so that the encoder is chosen for it.");
}

PdfPicture from_jpeg(Bytes file, codecs::JpegHeader header) {
  if (!header.is_ycbcr_or_gray) throw_unsuitable();
  Diagnostics lost;
  PdfPicture picture{.width = header.width,
                     .height = header.height,
                     .components = header.components,
                     .dpi_x = header.metadata.dpi_x,
                     .dpi_y = header.metadata.dpi_y,
                     .filter = "/DCTDecode",
                     .profile = std::exchange(header.metadata.icc, {})};
  // The profile is in the PDF once, for all the pages that have it.
  picture.data = codecs::jpeg_header_with(file, header.metadata, lost);
  picture.data.insert(picture.data.end(), file.begin() + header.scan_offset, file.end());
  return picture;
}

uint32_t png_number(Bytes bytes, size_t offset, size_t size = 4) {
  return codecs::load_uint(bytes, offset, size, codecs::ByteOrder::Big);
}

void read_png_header(Bytes data, PdfPicture& picture) {
  constexpr uint32_t kRgb = 2;
  const uint32_t color_type = png_number(data, 9, 1);
  const bool interlaced = png_number(data, 12, 1) != 0;
  if (interlaced || (color_type != 0 && color_type != kRgb)) throw_unsuitable();
  picture.width = static_cast<int>(png_number(data, 0));
  picture.height = static_cast<int>(png_number(data, 4));
  picture.bits = static_cast<int>(png_number(data, 8, 1));
  picture.components = color_type == kRgb ? 3 : 1;
  picture.parameters =
      fmt::format("<< /Predictor 15 /Colors {} /BitsPerComponent {} /Columns {} >>",
                  picture.components, picture.bits, picture.width);
}

void read_png_chunk(Bytes name, Bytes data, PdfPicture& picture) {
  if (has_text(name, "IHDR")) {
    read_png_header(data, picture);
  } else if (has_text(name, "IDAT")) {
    picture.data.insert(picture.data.end(), data.begin(), data.end());
  } else if (has_text(name, "pHYs") && png_number(data, 8, 1) == 1) {
    picture.dpi_x = codecs::dpi_from_per_metre(png_number(data, 0));
    picture.dpi_y = codecs::dpi_from_per_metre(png_number(data, 4));
  } else if (has_text(name, "iCCP")) {
    // After the profile's name, its end, and the compression method.
    const size_t start = std::ranges::find(data, 0) - data.begin() + 2;
    picture.profile = codecs::copy_of(data.subspan(std::min(start, data.size())));
    picture.profile_is_deflated = true;
  }
}

/// PDF's Flate filter undoes PNG's row filters too.
PdfPicture from_png(Bytes file) {
  constexpr size_t kSignatureBytes = 8;
  constexpr size_t kFramingBytes = 12;  // Length, name and checksum.
  PdfPicture picture{.filter = "/FlateDecode"};
  picture.data.reserve(file.size());
  for (size_t offset = kSignatureBytes; offset + kFramingBytes <= file.size();) {
    const size_t size = png_number(file, offset);
    if (size > file.size() - offset - kFramingBytes) throw_unsuitable();
    read_png_chunk(file.subspan(offset + 4, 4), file.subspan(offset + 8, size), picture);
    offset += kFramingBytes + size;
  }
  return picture;
}

PdfPicture from_group4(Bytes bytes) {
  const codecs::TiffFile file(bytes);
  if (file.get() == nullptr || TIFFNumberOfStrips(file.get()) != 1 ||
      file.field<uint16_t>(TIFFTAG_COMPRESSION, 0) != COMPRESSION_CCITTFAX4 ||
      file.field<uint16_t>(TIFFTAG_PHOTOMETRIC, 0) != PHOTOMETRIC_MINISWHITE) {
    throw_unsuitable();
  }
  PdfPicture picture{.width = static_cast<int>(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH, 0)),
                     .height = static_cast<int>(file.field<uint32_t>(TIFFTAG_IMAGELENGTH, 0)),
                     .bits = 1,
                     .dpi_x = file.dpi(TIFFTAG_XRESOLUTION),
                     .dpi_y = file.dpi(TIFFTAG_YRESOLUTION),
                     .filter = "/CCITTFaxDecode"};
  picture.parameters =
      fmt::format("<< /K -1 /Columns {} /Rows {} >>", picture.width, picture.height);
  picture.data.resize(std::min<uint64_t>(TIFFGetStrileByteCount(file.get(), 0), bytes.size()));
  if (TIFFReadRawStrip(file.get(), 0, picture.data.data(), std::ssize(picture.data)) < 0) {
    throw_unsuitable();
  }
  return picture;
}

}  // namespace

PdfPicture to_pdf_picture(Bytes file) {
  if (auto header = codecs::read_jpeg_header(file)) return from_jpeg(file, *std::move(header));
  PdfPicture picture = has_text(file, "\x89PNG") ? from_png(file) : from_group4(file);
  if (picture.width < 1 || picture.height < 1 || picture.data.empty()) throw_unsuitable();
  return picture;
}

}  // namespace framelane::document
