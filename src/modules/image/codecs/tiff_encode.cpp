// Writing TIFF through libtiff: one page, deflated or, if it is bilevel, as CCITT Group 4.
#include <algorithm>
#include <array>

#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/policy.h"
#include "modules/image/codecs/tiff_file.h"

namespace framelane::codecs {
namespace {

constexpr size_t kStripBytes = size_t{256} << 10;
/// Leaves room below 4 GiB for pixels that do not compress.
constexpr size_t kLargestClassicPicture = 4'000'000'000;

void set_deflated_layout(TIFF* tiff, const PixelFormatInfo& pixels, int strip_rows) {
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, pixels.bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, pixels.channels);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               pixels.channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip_rows);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
  TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  if (pixels.has_alpha()) {
    const uint16_t straight = EXTRASAMPLE_UNASSALPHA;
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &straight);
  }
}

void write_deflated(const EncodeJob& job, const TiffFile& file) {
  const ImageFormat& format = job.image.format;
  const size_t row_bytes = format.row_bytes(0);
  const int strip_rows = std::clamp<int>(kStripBytes / row_bytes, 1, format.height);
  set_deflated_layout(file.get(), info(format.pixels), strip_rows);
  std::vector<uint8_t> strip(row_bytes * strip_rows);
  for (int top = 0; top < format.height; top += strip_rows) {
    const int rows = std::min(strip_rows, format.height - top);
    for (int y = 0; y < rows; ++y) {
      std::copy_n(job.image.planes[0].row(top + y), row_bytes, &strip[y * row_bytes]);
    }
    if (TIFFWriteEncodedStrip(file.get(), top / strip_rows, strip.data(), rows * row_bytes) < 0) {
      job.throw_failed(file.error());
    }
  }
}

/// In one strip, which a PDF file can take as it is.
void write_group4(const EncodeJob& job, const TiffFile& file) {
  TIFFSetField(file.get(), TIFFTAG_BITSPERSAMPLE, 1);
  TIFFSetField(file.get(), TIFFTAG_SAMPLESPERPIXEL, 1);
  TIFFSetField(file.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
  TIFFSetField(file.get(), TIFFTAG_ROWSPERSTRIP, job.image.format.height);
  TIFFSetField(file.get(), TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
  const std::span<uint8_t> bits = job.bitmap->bytes();
  if (TIFFWriteEncodedStrip(file.get(), 0, bits.data(), std::ssize(bits)) < 0) {
    job.throw_failed(file.error());
  }
}

/// Writes a whole file. `exif` goes right after the header and sets the byte order, which keeps
/// every offset in it true, even those inside a maker's notes.
void write_page(const EncodeJob& job, Bytes exif, bool big) {
  const ImageFormat& format = job.image.format;
  const TiffFile file(job.output, exif_byte_order(exif).value_or(ByteOrder::Little), big);
  if (file.get() == nullptr) job.throw_failed(file.error());
  if (!exif.empty()) job.output.append(exif.subspan(kTiffHeaderBytes));
  TIFFSetField(file.get(), TIFFTAG_IMAGEWIDTH, format.width);
  TIFFSetField(file.get(), TIFFTAG_IMAGELENGTH, format.height);
  TIFFSetField(file.get(), TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  file.set_metadata(job.metadata);
  (job.bitmap != nullptr ? write_group4 : write_deflated)(job, file);
  if (TIFFFlush(file.get()) == 0) job.throw_failed(file.error());
}

/// Replaces the page's directory by one that also leads to the tags of `exif`.
void link_exif(OutputBuffer& output, Bytes exif, ByteOrder order) {
  const size_t directory = output.size() + output.size() % 2;
  output.write_at(directory, tiff_directory_with_exif(output.content(), exif));
  std::array<uint8_t, 4> pointer{};
  store_uint(pointer, directory, order);
  output.write_at(kTiffDirectoryPointer, pointer);
}

}  // namespace

void encode_tiff(const EncodeJob& job) {
  warn_of_lost_png_color(job.metadata, job.warnings);
  const Bytes exif = job.metadata.exif;
  const bool big = job.image.format.packed_bytes() + exif.size() > kLargestClassicPicture;
  if (const auto order = exif_byte_order(exif); order && !big) {
    write_page(job, exif, big);
    link_exif(job.output, exif, *order);
    return;
  }
  write_page(job, {}, big);
  if (!exif.empty()) {
    job.warnings.push_back(lost_metadata(
        MetadataPart::Exif, big ? "it is not written to a TIFF of over 4 GB" : "it is damaged"));
  }
}

}  // namespace framelane::codecs
