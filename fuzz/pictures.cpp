// Picture files and their metadata.

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fuzz/check.h"
#include "fuzz/decoding.h"
#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/jpeg_markers.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/plain_jpeg.h"
#include "modules/image/codecs/policy.h"
#include "modules/io/image_header.h"

namespace framelane::fuzz {
namespace {

using codecs::ByteOrder;
using codecs::Bytes;

bool check_sniffing(std::string_view file) {
  const io::ImageHeader header = io::sniff_image(file);
  require((header.width > 0) == (header.height > 0) && std::min(header.width, header.height) >= 0 &&
              std::max(header.width, header.height) <= kMaxImageSide,
          "a size is unknown or possible");
  require(header.width == 0 || !header.codec.empty(), "only a picture has a size");
  return !header.codec.empty();
}

struct Writer {
  void (*encode)(const codecs::EncodeJob&);
  PixelFormatSet formats;
  bool is_lossless = true;
};

/// Hostile metadata reaches the encoders too, and must not spoil what they write.
void check_writing(const Picture& picture, size_t variant) {
  using enum PixelFormat;
  const std::array<Writer, 5> writers{{{codecs::encode_png, codecs::kDecodedFormats},
                                       {codecs::encode_tiff, codecs::kDecodedFormats},
                                       {codecs::encode_bmp, {Gray, Rgb}},
                                       {codecs::encode_pnm, {Gray, Gray16, Rgb, Rgb48}},
                                       {codecs::encode_jpeg, {Gray, Rgb}, false}}};
  const Writer& writer = writers[variant % writers.size()];
  ExactContext context;
  const ImageFormat format =
      codecs::upright_format(picture.pixels.image().format, picture.orientation);
  if (!writer.formats.contains(format.pixels)) return;
  Picture upright = picture;
  if (picture.orientation != 1) {
    upright.pixels = context.allocate(format, MemoryType::Host);
    codecs::turn_upright(picture.pixels.image(), picture.orientation, upright.pixels.image());
  }
  FrameData frame{.payload = upright.pixels};
  frame.attach(codecs::metadata_attachment(picture.metadata, picture.orientation));

  Diagnostics lost;
  const ImageMetadata metadata = codecs::metadata_to_write(frame, format.pixels, false, lost);
  codecs::OutputBuffer output(context, 64);
  const Picture again = surely("a picture that was read can be written and read again", [&] {
    writer.encode({upright.pixels.image(), "test", {.quality = 90}, metadata, output, lost});
    return decode(output.finish("").bytes());
  });
  const ImageFormat read = again.pixels.image().format;
  require(read.width == format.width && read.height == format.height, "writing keeps the size");
  require(!writer.is_lossless || std::ranges::equal(again.samples(), upright.samples()),
          "a lossless format keeps the pixels");
}

bool check_picture(std::string_view file) {
  const Picture picture = decode(as_bytes(file));
  require(std::ranges::equal(picture.samples(), decode(as_bytes(file), 1, 0xFF).samples()),
          "every pixel is set");
  const ImageFormat format = picture.pixels.image().format;
  const io::ImageHeader header = io::sniff_image(file);
  require(header.width == 0 || (header.width == format.width && header.height == format.height),
          "the planner and the decoder see one size");
  for (const double dpi : {picture.metadata.dpi_x, picture.metadata.dpi_y}) {
    require(std::isfinite(dpi) && dpi >= 0, "a resolution is unknown or possible");
  }
  check_writing(picture, file.size());
  return true;
}

/// Mends the chunks' checksums first, or hardly any change would get past libpng.
bool check_png(std::string_view input) {
  std::string file(input);
  const std::span bytes(reinterpret_cast<uint8_t*>(file.data()), file.size());
  for (size_t at = 8; at + 12 <= bytes.size();) {
    const size_t size = codecs::load_uint(bytes, at, 4, ByteOrder::Big);
    if (size > bytes.size() - at - 12) break;
    codecs::store_uint(bytes.subspan(at + 8 + size, 4), crc32_z(0, &bytes[at + 4], size + 4),
                       ByteOrder::Big);
    at += size + 12;
  }
  return check_picture(file);
}

bool check_huffman_decoder(std::string_view input) {
  const Bytes file = as_bytes(input);
  const auto header = codecs::read_jpeg_header(file);
  if (!header || header->components == 4) return false;
  const int reduction = 1 << input.size() % 4;
  const Picture ours = decode(file, reduction);
  require(std::ranges::equal(ours.samples(), testing::plain_jpeg_samples(file, reduction)) ||
              testing::has_impossible_block(file),
          "a file that is accepted has libjpeg's pixels");
  return true;
}

bool check_jpeg_markers(std::string_view input) {
  const Bytes file = as_bytes(input);
  const auto header = codecs::read_jpeg_header(file);
  if (!header) return false;
  require(header->scan_offset <= file.size(), "the scan is in the file");
  require(!codecs::has_jpeg_end(file, *header) ||
              contains(input.substr(header->scan_offset), "\xFF\xD9"),
          "an end is a marker after the header");
  if (!header->is_ycbcr_or_gray) return true;
  Diagnostics lost;
  const std::vector<uint8_t> rewritten = codecs::jpeg_header_with(file, header->metadata, lost);
  const auto again = codecs::read_jpeg_header(rewritten);
  require(again && again->scan_offset == rewritten.size(), "a rewritten header ends at the scan");
  require(again->width == header->width && again->height == header->height &&
              again->h_sampling == header->h_sampling && again->v_sampling == header->v_sampling,
          "it has the same frame");
  require(again->metadata.exif == header->metadata.exif &&
              again->metadata.icc == header->metadata.icc &&
              again->metadata.xmp == header->metadata.xmp,
          "it has the same metadata");
  return true;
}

bool check_exif(std::string_view input) {
  const Bytes block = codecs::without_exif_prefix(as_bytes(input));
  std::vector<uint8_t> changed = codecs::copy_of(block);
  codecs::reset_xmp_orientation(changed);
  codecs::reset_exif_orientation(changed);
  require(codecs::exif_orientation(changed) == 1, "a block that was reset is upright");
  codecs::set_exif_size(changed, 70'000, 3);
  if (!codecs::exif_byte_order(block)) return false;

  const std::vector<uint8_t> copy = codecs::exif_from_tiff(block);
  require(copy.empty() || codecs::exif_byte_order(copy) == codecs::exif_byte_order(block),
          "a copy is a block in the same byte order");
  require(codecs::tiff_directory_with_exif(block, changed).size() % 12 == 6,
          "a directory has whole entries");
  return true;
}

const CheckTable kPictureChecks{{"image-header", check_sniffing},
                                {"bmp", check_picture},
                                {"pnm", check_picture},
                                {"png", check_png},
                                {"tiff", check_picture},
                                {"webp", check_picture},
                                {"jpeg", check_picture},
                                {"jpeg-huffman", check_huffman_decoder},
                                {"jpeg-markers", check_jpeg_markers},
                                {"exif", check_exif}};

}  // namespace
}  // namespace framelane::fuzz
