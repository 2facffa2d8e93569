#include <gmock/gmock.h>

#include <random>

#include "codec_support.h"
#include "modules/image/codecs/bytes.h"
#include "modules/image/codecs/jpeg_markers.h"

namespace framelane::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using namespace std::string_view_literals;
using enum PixelFormat;

File operator+(File a, const File& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

File words(std::initializer_list<int64_t> values) {
  File out;
  for (const int64_t value : values) codecs::append_uint(out, value, 4, codecs::ByteOrder::Little);
  return out;
}

/// `table` is the palette or the bit masks.
File bmp(int width, int height, int bits, int compression, const File& table, const File& data) {
  const auto offset = static_cast<int64_t>(54 + table.size());
  return file_of("BM") +
         words({0, 0, offset, 40, width, height, 1 | bits << 16, compression, 0, 0, 0, 0, 0}) +
         table + data;
}

File grays() { return words({0x0A0A0A, 0x141414, 0x1E1E1E, 0x282828}); }
File rle8() { return bmp(4, 3, 8, 1, grays(), {0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 1, 1, 9, 2, 0, 1}); }
File rle4() { return bmp(8, 1, 4, 2, grays(), {3, 0x12, 0, 5, 0x32, 0x10, 0x30, 0, 0, 1}); }
File rgb565() { return bmp(2, 1, 16, 3, words({0xF800, 0x7E0, 0x1F}), {0, 0xF8, 0x1F, 0x04}); }

/// A small file of every kind that we can make here.
std::vector<File> sample_files() {
  const ImageMetadata metadata{.exif = exif_with_orientation(6),
                               .icc = icc_profile("RGB ", 300),
                               .xmp = file_of("<x/>"),
                               .dpi_x = 72,
                               .dpi_y = 72};
  std::vector<File> files{rle8(), rle4(), rgb565(), file_of("P1 3 1 101"),
                          file_of("P3 # c\n1 2 999\n1 2 3 4 5 6")};
  for (const char* codec : {"jpeg", "png", "tiff", "webp", "bmp", "pnm", "pbm"}) {
    for (const PixelFormat pixels : {Gray, Rgb, Rgba64}) {
      const Frame image = noise_image({pixels, 19, 17}, metadata);
      files.push_back(encode(image, codec, {{"lossless", pixels == Gray}}).bytes());
    }
  }
  return files;
}

TEST(Bmp, RunsLiteralsAndJumps) {
  EXPECT_THAT(decode(rle8()).bytes(), ElementsAre(10, 30, 30, 30, 10, 10, 10, 10, 20, 30, 40, 10));
  EXPECT_THAT(decode(rle4()).bytes(), ElementsAre(20, 30, 20, 40, 30, 20, 10, 40));
}

TEST(Bmp, BitFieldsStretchToEightBits) {
  EXPECT_THAT(decode(rgb565()).bytes(), ElementsAre(255, 0, 0, 0, 130, 255));
  EXPECT_THAT(decode(bmp(1, 1, 16, 0, {}, {0xE0, 0x03})).bytes(), ElementsAre(0, 255, 0));
  const File ten_bits = bmp(1, 1, 32, 3, words({0x3FF00000, 0xFFC00, 0x3FF}), words({0x3FF00200}));
  EXPECT_THAT(decode(ten_bits).bytes(), ElementsAre(255, 0, 128));
}

TEST(Bmp, NegativeHeightRunsFromTheTop) {
  const File rows = words({0x10, 0x30});
  EXPECT_THAT(decode(bmp(1, 2, 4, 0, grays(), rows)).bytes(), ElementsAre(40, 20));
  EXPECT_THAT(decode(bmp(1, -2, 4, 0, grays(), rows)).bytes(), ElementsAre(20, 40));
}

TEST(Bmp, OldOs2Header) {
  const File file = file_of("BM") + words({0, 0, 32, 12, 2 | 1 << 16, 1 | 1 << 16}) +
                    File{1, 2, 3, 4, 5, 6} + words({0x80});
  EXPECT_THAT(decode(file).bytes(), ElementsAre(6, 5, 4, 3, 2, 1));
}

TEST(Pnm, CommentsPlainFormsAndAnyLargestValue) {
  EXPECT_THAT(decode(file_of("P1#a\n3#b\r1 1 01")).bytes(), ElementsAre(0, 255, 0));
  EXPECT_THAT(decode(file_of("P2\n3 1\n15\n0 5 # c\n15")).bytes(), ElementsAre(0, 85, 255));
  EXPECT_THAT(decode(file_of("P4 2 2\n\x80\x40")).bytes(), ElementsAre(0, 255, 255, 0));
  EXPECT_THAT(decode(file_of("P5 2 1 255\n\n#")).bytes(), ElementsAre('\n', '#'));
  EXPECT_THAT(decode(file_of("P6 1 1 3\n\1\2\3")).bytes(), ElementsAre(85, 170, 255));
  const Outcome wide = decode(file_of("P5 1 1 1023\n\x03\xFF"));
  EXPECT_EQ(wide.format().pixels, Gray16);
  EXPECT_THAT(wide.bytes(), ElementsAre(255, 255));
}

TEST(JpegHeader, DescribesTheFrame) {
  const Frame image = ramp_image({Rgb, 30, 20}, {.exif = exif_with_orientation(3)});
  const auto header =
      codecs::read_jpeg_header(encode(image, "jpeg", {{"subsampling", "422"}}).bytes());
  ASSERT_TRUE(header);
  EXPECT_EQ(std::tuple(header->width, header->height, header->components, header->precision),
            std::tuple(30, 20, 3, 8));
  EXPECT_THAT(header->h_sampling, ElementsAre(2, 1, 1, 0));
  EXPECT_THAT(header->v_sampling, ElementsAre(1, 1, 1, 0));
  EXPECT_TRUE(header->is_ycbcr_or_gray && header->has_huffman_tables);
  EXPECT_FALSE(header->progressive || header->arithmetic || header->lossless);
  EXPECT_EQ(header->orientation, 3);
}

TEST(JpegHeader, ColourSpaceFollowsLibjpeg) {
  const auto is_ycbcr = [](std::string_view segments, std::string_view ids) {
    File frame = file_of("\xFF\xC0\0\x11\x08\0\1\0\1\3"sv);
    for (const uint8_t id : ids) frame = frame + File{id, 0x11, 0};
    const File file = file_of("\xFF\xD8") + file_of(segments) + frame + file_of("\xFF\xDA\0\2"sv);
    return codecs::read_jpeg_header(file).value().is_ycbcr_or_gray;
  };
  EXPECT_TRUE(is_ycbcr("", "\1\2\3"));
  EXPECT_FALSE(is_ycbcr("", "RGB"));
  EXPECT_TRUE(is_ycbcr("\xFF\xE0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0"sv, "RGB"));
  EXPECT_FALSE(is_ycbcr("\xFF\xEE\0\16Adobe\0d\0\0\0\0\0"sv, "\1\2\3"));
  EXPECT_TRUE(is_ycbcr("\xFF\xEE\0\16Adobe\0d\0\0\0\0\1"sv, "RGB"));
}

TEST(JpegHeader, EndIsFoundBehindATrailerButNotInAThumbnail) {
  const File thumbnail = encode(ramp_image({Gray, 8, 8}), "jpeg").bytes();
  const File file =
      encode(noise_image({Rgb, 32, 32}, {.exif = exif_with_orientation(1) + thumbnail}), "jpeg")
          .bytes();
  const codecs::JpegHeader header = codecs::read_jpeg_header(file).value();
  EXPECT_TRUE(codecs::has_jpeg_end(file, header));
  EXPECT_TRUE(codecs::has_jpeg_end(file + file_of("ftypmp42 and a video"), header));
  for (size_t size = header.scan_offset; size < file.size(); ++size) {
    ASSERT_FALSE(codecs::has_jpeg_end(std::span(file).first(size), header)) << size;
  }
}

TEST(Jpeg, StrayBytesAndAMissingEndMarkerAreHarmless) {
  File file = encode(noise_image({Rgb, 32, 32}), "jpeg").bytes();
  const File pixels = decode(file).bytes();
  constexpr size_t kAfterJfif = 20;
  file.insert(file.begin() + kAfterJfif, {1, 2, 3});
  EXPECT_EQ(decode(file).bytes(), pixels);
  file.resize(file.size() - 2);
  EXPECT_EQ(decode(file).bytes(), pixels);
}

TEST(Jpeg, ScanThatEndsEarlyIsAnErrorEvenWithAnEndMarker) {
  File file = encode(noise_image({Rgb, 64, 64}), "jpeg").bytes();
  file.erase(file.end() - 1000, file.end() - 2);
  EXPECT_THAT(error_of([&] { decode(file); }), StartsWith("E701"));
}

TEST(Refusal, NamesTheFormat) {
  const std::map<std::string_view, std::string> files{
      {"", "E700 the file is empty"},
      {"Dear diary", "E700 the content is not an image"},
      {"GIF89a", "E702 cannot decode GIF"},
      {"%PDF-1.7", "E702 cannot decode PDF"},
      {"\xFF\x0A\x01", "E702 cannot decode JPEG XL"},
      {"\0\0\0\x0CjP  \r\n"sv, "E702 cannot decode JPEG 2000"},
      {"\xFF\xD8\xFF\xC1\0\x0B\x0C\0\1\0\1\1\1\x11\0\xFF\xDA\0\2"sv,
       "E702 cannot decode 12-bit JPEG"},
      {"\xFF\xD8\xFF\xC3\0\x0B\x08\0\1\0\1\1\1\x11\0\xFF\xDA\0\2"sv,
       "E702 cannot decode lossless JPEG"}};
  for (const auto& entry : files) {
    EXPECT_THAT(error_of([&] { decode(file_of(entry.first)); }), StartsWith(entry.second));
  }
}

TEST(Refusal, PixelLimitHoldsExactlyInEveryFormat) {
  for (const File& file : sample_files()) {
    const ImageFormat format = decode(file).format();
    const int64_t pixels = format.width * format.height;
    EXPECT_EQ(error_of([&] { decode(file, {{"max_pixels", pixels}}); }), "");
    EXPECT_THAT(error_of([&] {
                  decode(file, {{"max_pixels", pixels - 1}});
                }),
                AllOf(StartsWith("E703"), HasSubstr("max_pixels=" + std::to_string(pixels - 1))));
  }
}

TEST(Damage, TruncationAnywhereIsAnErrorOrLosesNoPixel) {
  for (const File& file : sample_files()) {
    const File whole = decode(file, {{"autorotate", false}}).bytes();
    for (size_t size = 0; size < file.size(); ++size) {
      error_of([&] {
        const File part(file.data(), file.data() + size);
        EXPECT_TRUE(decode(part, {{"autorotate", false}}).bytes() == whole)
            << std::string(file.begin(), file.begin() + 2) << " cut at " << size << " of "
            << file.size();
      });
    }
  }
}

TEST(Damage, FlippedBytesGiveAPictureOrAnError) {
  std::mt19937 random(7);
  ::testing::internal::CaptureStderr();
  for (const File& file : sample_files()) {
    int errors = 0;
    for (int round = 0; round < 400; ++round) {
      File damaged = file;
      // Half of the rounds aim at the start, where most headers are.
      const size_t reach = round % 2 == 0 ? file.size() : std::min<size_t>(file.size(), 64);
      for (int flip = 0; flip <= round % 3; ++flip) damaged[random() % reach] = random();
      errors += !error_of([&] { decode(damaged, {{"max_pixels", int64_t{1} << 18}}); }).empty();
    }
    EXPECT_GT(errors, 0);
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace framelane::testing
