#include <gmock/gmock.h>

#include <cmath>

#include "codec_support.h"

namespace framelane::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAreArray;
using enum PixelFormat;

PixelFormatSet formats_taken_for(const std::string& format) {
  const ModuleSchema& schema = codec_schema("ImageEncode");
  Properties given;
  given.set("format", format);
  Pins pins = schema.pins;
  schema.configure(schema.complete(given), pins);
  EXPECT_EQ(pins.outputs[0].codec, format);
  return pins.inputs[0].formats;
}

double mean_difference(const File& a, const File& b) {
  EXPECT_EQ(a.size(), b.size());
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b.at(i));
  return sum / static_cast<double>(a.size());
}

ImageMetadata full_metadata() {
  return {.exif = exif_with_orientation(3),
          .icc = icc_profile("RGB ", 150'000),
          .xmp = file_of("<x:xmpmeta/>"),
          .dpi_x = 300,
          .dpi_y = 150};
}

TEST(RoundTrip, LosslessFormatsKeepEverySampleOfEveryPixelFormat) {
  for (const std::string codec : {"png", "tiff", "webp", "bmp", "pnm", "ppm", "pgm"}) {
    for (const PixelFormat pixels : formats_taken_for(codec).values()) {
      for (const auto& [width, height] : {std::pair{1, 1}, {3, 70}, {301, 299}}) {
        const Outcome given{noise_image({pixels, width, height})};
        SCOPED_TRACE(codec + " " + to_string(given.format()));
        const Outcome back = decode(encode(given.frame, codec, {{"lossless", true}}).bytes());
        EXPECT_EQ(back.format(), given.format());
        EXPECT_TRUE(back.bytes() == given.bytes());
      }
    }
  }
}

TEST(RoundTrip, LossyFormatsStayClose) {
  for (const std::string codec : {"jpeg", "webp"}) {
    for (const PixelFormat pixels : formats_taken_for(codec).values()) {
      const Outcome given{ramp_image({pixels, 101, 67})};
      EXPECT_LT(mean_difference(decode(encode(given.frame, codec).bytes()).bytes(), given.bytes()),
                2);
    }
  }
}

TEST(RoundTrip, JpegLargerThanItsFirstBufferIsWhole) {
  const Outcome given{noise_image({Gray, 500, 400})};
  const File file = encode(given.frame, "jpeg", {{"quality", int64_t{100}}}).bytes();
  EXPECT_GT(file.size(), given.bytes().size());
  EXPECT_LT(mean_difference(decode(file).bytes(), given.bytes()), 1);
}

TEST(Decode, JpegShrinksByWhatItsConsumerToleratesOfTheUprightPicture) {
  const Frame stored = ramp_image({Rgb, 64, 32}, {.exif = exif_with_orientation(6)});
  const File file = encode(stored, "jpeg").bytes();
  for (const int reduction : {1, 2, 4, 8}) {
    const auto tolerated = [&](const ImageFormat& format) {
      EXPECT_EQ(format, (ImageFormat{Rgb, 32, 64}));
      return reduction;
    };
    EXPECT_EQ(decode(file, {}, {.tolerated_reduction = tolerated}).format(),
              (ImageFormat{Rgb, 32 / reduction, 64 / reduction}));
  }
}

TEST(Decode, EveryOrientationComesOutUprightInEveryPixelSize) {
  constexpr int kWidth = 131;
  constexpr int kHeight = 70;
  for (const PixelFormat pixels : formats_taken_for("png").values()) {
    for (int orientation = 0; orientation <= 9; ++orientation) {
      const Outcome stored{
          noise_image({pixels, kWidth, kHeight}, {.exif = exif_with_orientation(orientation)})};
      const File from = stored.bytes();
      const Outcome upright = decode(encode(stored.frame, "png").bytes());
      const int size = static_cast<int>(from.size()) / (kWidth * kHeight);
      File expected;
      for (int y = 0; y < upright.format().height; ++y) {
        for (int x = 0; x < upright.format().width; ++x) {
          constexpr int kRight = kWidth - 1;
          constexpr int kBottom = kHeight - 1;
          const std::pair<int, int> sources[] = {
              {x, y},           {x, y}, {kRight - x, y},  {kRight - x, kBottom - y},
              {x, kBottom - y}, {y, x}, {y, kBottom - x}, {kRight - y, kBottom - x},
              {kRight - y, x},  {x, y}};
          const auto [column, row] = sources[orientation];
          const uint8_t* pixel = &from.at((row * kWidth + column) * size);
          expected.insert(expected.end(), pixel, pixel + size);
        }
      }
      EXPECT_TRUE(upright.bytes() == expected) << to_string(pixels) << " " << orientation;
    }
  }
}

TEST(Metadata, EachPartIsKeptOrItsLossIsReported) {
  const ImageMetadata given = full_metadata();
  const std::map<std::string, std::vector<std::string>> losses{
      {"jpeg", {}},
      {"png", {}},
      {"tiff", {}},
      {"webp", {"W702"}},
      {"bmp", {"W701", "W703", "W704"}},
      {"ppm", {"W701", "W702", "W703", "W704"}}};
  for (const auto& [codec, lost] : losses) {
    SCOPED_TRACE(codec);
    const Outcome file = encode(ramp_image({Rgb, 9, 7}, given), codec);
    EXPECT_THAT(file.warnings, UnorderedElementsAreArray(lost));
    const ImageMetadata back = decode(file.bytes(), {{"autorotate", false}}).metadata();
    const auto kept = [&](const char* code) {
      return std::ranges::count(file.warnings, code) == 0;
    };
    EXPECT_EQ(back.codec, codec);
    EXPECT_EQ(back.icc == given.icc, kept("W701"));
    EXPECT_EQ(back.dpi_x == 300 && back.dpi_y == 150, kept("W702"));
    EXPECT_EQ(back.exif == given.exif, kept("W703"));
    EXPECT_EQ(back.xmp == given.xmp, kept("W704"));
  }
}

TEST(Metadata, StripWritesNoneAndWarnsOfNone) {
  for (const std::string codec : {"jpeg", "png", "tiff", "webp", "bmp", "ppm"}) {
    const Outcome stripped =
        encode(ramp_image({Rgb, 9, 7}, full_metadata()), codec, {{"metadata", "strip"}});
    EXPECT_THAT(stripped.warnings, IsEmpty());
    EXPECT_EQ(stripped.bytes(), encode(ramp_image({Rgb, 9, 7}), codec).bytes());
  }
}

TEST(Metadata, OrientationIsResetOnlyWhenApplied) {
  const Frame stored =
      ramp_image({Rgb, 9, 7}, {.exif = exif_with_orientation(8), .dpi_x = 300, .dpi_y = 150});
  for (const std::string codec : {"jpeg", "png", "tiff"}) {
    const File file = encode(stored, codec).bytes();
    const Outcome turned = decode(file);
    EXPECT_EQ(turned.format().width, 7);
    EXPECT_EQ(turned.metadata().dpi_x, 150);
    EXPECT_EQ(decode(encode(turned.frame, "png").bytes()).format().width, 7);

    const Outcome as_stored = decode(file, {{"autorotate", false}});
    EXPECT_EQ(as_stored.format().width, 9);
    EXPECT_EQ(as_stored.metadata().dpi_x, 300);
    EXPECT_EQ(decode(encode(as_stored.frame, "png").bytes()).format().width, 7);
  }
}

TEST(Metadata, OrientationInXmpIsResetToo) {
  const auto turned = [](std::string_view xmp) {
    const ImageMetadata given{.exif = exif_with_orientation(6), .xmp = file_of(xmp)};
    return decode(encode(ramp_image({Rgb, 4, 4}, given), "jpeg").bytes()).metadata().xmp;
  };
  EXPECT_EQ(turned("<a tiff:Orientation='6'/>"), file_of("<a tiff:Orientation='1'/>"));
  EXPECT_EQ(turned("<tiff:Orientation>6</"), file_of("<tiff:Orientation>1</"));
}

TEST(Metadata, ProfileOfAnotherColourSpaceIsDroppedWithAWarning) {
  for (const auto& [pixels, space] : {std::pair{Gray, "RGB "}, {Rgb, "GRAY"}, {Rgb, "CMYK"}}) {
    const Outcome file = encode(ramp_image({pixels, 4, 4}, {.icc = icc_profile(space)}), "jpeg");
    EXPECT_THAT(file.warnings, ElementsAre("W701"));
    EXPECT_THAT(decode(file.bytes()).metadata().icc, IsEmpty());
  }
}

TEST(Metadata, WhatAFormatRejectsIsReportedAndThePictureIsStillWritten) {
  ImageMetadata large{.exif = File(70'000), .xmp = File(70'000), .dpi_x = 1e6, .dpi_y = 1e6};
  EXPECT_THAT(encode(ramp_image({Rgb, 4, 4}, large), "jpeg").warnings,
              ElementsAre("W702", "W703", "W704"));
  EXPECT_THAT(encode(ramp_image({Rgb, 4, 4}, large), "tiff").warnings, ElementsAre("W703"));
  ImageMetadata broken{.icc = icc_profile("RGB ")};
  broken.icc.pop_back();
  EXPECT_THAT(encode(ramp_image({Rgb, 4, 4}, broken), "png").warnings, ElementsAre("W701"));
}

TEST(Encode, SourceFormatFollowsEachFrame) {
  const std::map<std::string, std::string> choices{
      {"tiff", "tiff"}, {"jpeg", "jpeg"}, {"pgm", "pgm"}, {"heic", "png"}, {"", "png"}};
  for (const auto& [source, written] : choices) {
    const Outcome file = encode(noise_image({Rgba64, 5, 4}, {.codec = source}), "source");
    EXPECT_EQ(std::get<EncodedFormat>(file.frame->payload.format).codec, written);
    EXPECT_EQ(decode(file.bytes()).metadata().codec, written);
  }
}

TEST(Encode, SourceFormatPutsAlphaOverWhite) {
  const Frame image = noise_image({Rgba, 20, 20}, {.codec = "ppm"});
  const File rgba = Outcome{image}.bytes();
  const File rgb = decode(encode(image, "source").bytes()).bytes();
  for (size_t i = 0; i < rgb.size(); ++i) {
    const double alpha = rgba[i / 3 * 4 + 3] / 255.0;
    ASSERT_NEAR(rgb[i], rgba[i / 3 * 4 + i % 3] * alpha + 255 * (1 - alpha), 0.51);
  }
}

TEST(Encode, PictureTooWideForTheFormatIsRefused) {
  EXPECT_THAT(error_of([] {
                encode(ramp_image({Gray, 65501, 1}), "jpeg");
              }),
              AllOf(HasSubstr("E704"), HasSubstr("65500")));
  EXPECT_THAT(error_of([] {
                encode(ramp_image({Rgb, 1, 16384}), "webp");
              }),
              AllOf(HasSubstr("E704"), HasSubstr("16383")));
}

TEST(Schema, OnlyJpegSuitsTheGpu) {
  const ModuleSchema& decoder = codec_schema("ImageDecode");
  EXPECT_THAT(decoder.cuda_objection({}, {.codec = "jpeg"}), IsEmpty());
  EXPECT_THAT(decoder.cuda_objection({}, {}), IsEmpty());
  EXPECT_THAT(decoder.cuda_objection({}, {.codec = "png"}), HasSubstr("png"));
  const ModuleSchema& encoder = codec_schema("ImageEncode");
  Properties properties = encoder.complete({});
  EXPECT_THAT(encoder.cuda_objection(properties, {}), IsEmpty());
  properties.set("format", "webp");
  EXPECT_THAT(encoder.cuda_objection(properties, {}), HasSubstr("webp"));
}

}  // namespace
}  // namespace framelane::testing
