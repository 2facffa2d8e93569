// Properties of the CPU results that hold for every size and format.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "modules/image/ops_support.h"

namespace framelane::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using enum PixelFormat;

std::vector<PixelFormat> kept_formats() {
  return Registry::shared().find("Resize")->pins.inputs[0].formats.values();
}

/// Widths around those of the vectors, and 1.
ImageFormat random_format(PixelFormat pixels, std::mt19937& random) {
  constexpr int kWidths[] = {1, 2, 3, 5, 8, 11, 16, 17, 31, 32, 33, 63, 64, 65, 66, 130, 131};
  return {pixels, kWidths[random() % std::size(kWidths)], static_cast<int>(1 + random() % 10)};
}

const std::vector<std::string> kFilterLines = {
    "Resize width=37 height=5",
    "Resize width=3 height=13 interpolation=linear",
    "Resize width=70 height=2 interpolation=cubic",
    "Resize width=19 height=7 interpolation=lanczos",
    "Resize width=9 height=3 interpolation=linear antialias=false",
    "Resize width=21 height=6 interpolation=nearest",
    "Resize width=1 height=1",
    "Resize width=13 height=9 mode=fill",
    "Blur size=3",
    "Blur size=5",
    "Blur size=15",
    "Blur size=41",
    "Flip direction=both",
    "Rotate angle=90"};

const std::vector<std::string> kOtherLines = {"Resize width=13 height=9 mode=letterbox",
                                              "Crop width=7 height=3",
                                              "Rotate angle=31",
                                              "Affine angle=10 scale=1.5 interpolation=nearest",
                                              "Adjust contrast=1.3 brightness=-20",
                                              "Adjust hue=40 saturation=1.4"};

/// Every instruction set gives one result, whatever the stride, and writes only within the rows.
void expect_consistent(const std::string& line, const TestImage& packed) {
  SCOPED_TRACE(line + " on " + to_string(packed.format()));
  constexpr int kPadding = 70;
  const TestImage expected = run(line, packed);
  EXPECT_THAT(expected.samples(), Each(Ge(0)));
  const TestImage padded = TestImage::of(packed.format(), packed.samples(), kPadding);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const TestImage result = run(line, padded, kPadding);
    hwy::SetSupportedTargetsForTest(0);
    EXPECT_TRUE(result.guards_intact()) << hwy::TargetName(target);
    // Dividing by a faint 16-bit alpha magnifies rounding.
    EXPECT_LE(largest_difference(result, expected), packed.format().pixels == Rgba64 ? 4 : 1)
        << hwy::TargetName(target);
  }
}

TEST(ImageOperations, AgreeAcrossInstructionSetsAndStayWithinTheirRows) {
  std::mt19937 random(1);
  for (const PixelFormat pixels : kept_formats()) {
    for (const auto* lines : {&kFilterLines, &kOtherLines}) {
      for (const std::string& line : *lines) {
        expect_consistent(line, TestImage::noise(random_format(pixels, random), random));
      }
    }
    for (const int width : {4, 62, 132}) {
      expect_consistent("Resize height=2", TestImage::noise({pixels, width, 4}, random));
    }
  }
}

TEST(Convert, AgreesAcrossInstructionSetsAndStaysWithinItsRows) {
  std::mt19937 random(2);
  for (const PixelFormat from : all_pixel_formats().values()) {
    for (const PixelFormat to : all_pixel_formats().values()) {
      expect_consistent(fmt::format("Convert format={}", to_string(to)),
                        TestImage::noise(random_format(from, random), random));
    }
  }
}

TestImage flat(PixelFormat pixels, const ImageFormat& size) {
  return run(fmt::format("Convert format={}", to_string(pixels)),
             TestImage::of({Rgb, size.width, size.height}, {200, 90, 30}));
}

TEST(ImageOperations, KeepAFlatColourExactly) {
  std::mt19937 random(3);
  for (const PixelFormat pixels : kept_formats()) {
    for (const std::string& line : kFilterLines) {
      const TestImage result = run(line, flat(pixels, random_format(pixels, random)));
      EXPECT_EQ(largest_difference(result, flat(pixels, result.format())), 0)
          << line << " on " << to_string(pixels);
    }
  }
}

TEST(ImageOperations, PaintTheBackgroundInEveryFormat) {
  for (const PixelFormat pixels : kept_formats()) {
    for (const std::string line : {"Rotate angle=20", "Resize width=9 height=21 mode=letterbox"}) {
      const TestImage result = run(line + " background=200,90,30", flat(pixels, {Rgb, 11, 7}));
      EXPECT_EQ(largest_difference(result, flat(pixels, result.format())), 0)
          << line << " on " << to_string(pixels);
    }
  }
}

TEST(ImageOperations, FlipsAndTurnsCompose) {
  std::mt19937 random(4);
  for (const PixelFormat pixels : kept_formats()) {
    const TestImage image = TestImage::noise(random_format(pixels, random), random);
    const TestImage quarter = run("Rotate angle=90", image);
    const TestImage half = run("Flip direction=vertical", run("Flip", image));
    EXPECT_EQ(run("Rotate angle=-90", quarter).samples(), image.samples());
    EXPECT_EQ(run("Rotate angle=450", quarter).samples(), half.samples());
    EXPECT_EQ(run("Rotate angle=180", image).samples(), half.samples());
  }
}

TEST(Affine, MovesChromaWithItsLuma) {
  std::mt19937 random(5);
  for (const PixelFormat pixels : {Yuv420p, Yuv420p10, Nv12, P010}) {
    const TestImage image = TestImage::noise({pixels, 12, 12}, random);
    EXPECT_EQ(run("Affine angle=90", image).samples(), run("Rotate angle=90", image).samples());
    EXPECT_EQ(run("Affine matrix=1,0,-4,0,1,-2 width=8 height=10", image).samples(),
              run("Crop x=4 y=2", image).samples());
  }
}

TEST(ImageOperations, KeepTransparentColourOutOfWhatIsVisible) {
  const TestImage image = TestImage::of({Rgba, 2, 2}, {255, 0, 0, 0, 0, 0, 200, 255});
  for (const std::string line : {"Resize width=1", "Resize width=1 interpolation=cubic",
                                 "Blur size=3", "Affine translate_x=-0.5 width=2"}) {
    const std::vector<int> samples = run(line, image).samples();
    EXPECT_THAT(std::vector(samples.begin(), samples.begin() + 4),
                ElementsAre(0, 0, 200, ::testing::AnyOf(127, 128)))
        << line;
  }
}

TEST(Resize, PicksThePixelUnderTheCentreOnTheLongestRows) {
  for (const auto& [from, to] : {std::pair{kMaxImageSide, 700'001}, {999'983, kMaxImageSide}}) {
    std::vector<int> positions(from);
    for (int x = 0; x < from; ++x) positions[x] = x % 65536;
    const std::vector<int> picked =
        run(fmt::format("Resize width={} height=1 interpolation=nearest", to),
            TestImage::of({Gray16, from, 1}, positions))
            .samples();
    for (int64_t x = 0; x < to; ++x) ASSERT_EQ(picked[x], (2 * x + 1) * from / (2 * to) % 65536);
  }
}

TEST(Convert, RepacksWithoutLoss) {
  const std::vector<std::pair<PixelFormat, std::vector<PixelFormat>>> routes = {
      {Rgb, {Bgr, Bgra, Rgb48, Rgba64}},
      {Rgba, {Bgra, Rgba64}},
      {Gray, {Gray16, Rgb, Rgba64}},
      {Yuv420p, {Nv12, Yuv444p, Yuyv, Uyvy, P010, Yuv420p10, Yuv422p}},
      {Nv12, {Yuv420p}},
      {P010, {Yuv420p10}},
      {Yuv420p10, {P010}},
      {Yuv422p, {Yuv444p, Yuyv, Uyvy}},
      {BayerGbrg, {Rgb, Bgra, Rgb48}},
      {BayerBggr, {Rgb}}};
  std::mt19937 random(6);
  for (const auto& [start, stops] : routes) {
    for (const PixelFormat stop : stops) {
      for (int trial = 0; trial < 6; ++trial) {
        const TestImage image = TestImage::noise(random_format(start, random), random);
        const TestImage there = run(fmt::format("Convert format={}", to_string(stop)), image);
        EXPECT_EQ(run(fmt::format("Convert format={}", to_string(start)), there).samples(),
                  image.samples())
            << to_string(image.format()) << " through " << to_string(stop);
      }
    }
  }
}

TEST(Convert, GivesTheStandardLevelsOfRed) {
  const TestImage red = TestImage::of({Rgb, 1, 1}, {255, 0, 0});
  EXPECT_THAT(run("Convert format=i420", red).samples(), ElementsAre(81, 90, 240));
  EXPECT_THAT(run("Convert format=uyvy", red).samples(), ElementsAre(90, 81, 240, 81));
  EXPECT_THAT(run("Convert format=nv12 range=full", red).samples(), ElementsAre(76, 85, 255));
  EXPECT_THAT(run("Convert format=nv12 matrix=bt709", red).samples(), ElementsAre(63, 102, 240));
  EXPECT_THAT(run("Convert format=p010 matrix=bt709", red).samples(), ElementsAre(250, 409, 960));
  EXPECT_THAT(run("Convert format=p010 matrix=bt2020", red).samples(), ElementsAre(294, 387, 960));
  EXPECT_THAT(run("Convert format=yuv420p10le matrix=bt709", red).samples(),
              ElementsAre(250, 409, 960));
  EXPECT_THAT(run("Convert format=yuv422p", red).samples(), ElementsAre(81, 90, 240));
  EXPECT_THAT(run("Convert format=grey", red).samples(), ElementsAre(76));
}

TEST(Convert, HonoursAndOverridesTags) {
  const TestImage white =
      TestImage::of({Yuv444p, 1, 1, ColorMatrix::Bt709, ColorRange::Limited}, {235, 128, 128});
  EXPECT_THAT(run("Convert format=gray", white).samples(), ElementsAre(255));
  EXPECT_THAT(run("Convert format=gray input_range=full", white).samples(), ElementsAre(235));
  EXPECT_THAT(run("Convert range=full", white).samples(), ElementsAre(255, 128, 128));
  EXPECT_EQ(run("Convert format=nv12", white).format(),
            (ImageFormat{Nv12, 1, 1, ColorMatrix::Bt709, ColorRange::Limited}));
}

TEST(Convert, PicksTheAcceptedFormatThatLosesAndAddsLeast) {
  const auto picked = [](PixelFormat from, const std::string& accepted) {
    return operation("Convert accept=" + accepted)->output_format({from, 2, 2}).pixels;
  };
  EXPECT_EQ(picked(Nv12, "rgb,yuv444p,yuv422p,yuv420p10,yuv420p"), Yuv420p);
  EXPECT_EQ(picked(P010, "rgb48,yuv444p,yuv420p,yuv420p10"), Yuv420p10);
  EXPECT_EQ(picked(Yuyv, "rgb,yuv444p,yuv422p,yuv420p"), Yuv422p);
  EXPECT_EQ(picked(Yuv422p, "rgb,yuv444p,yuv420p"), Yuv444p);
  EXPECT_EQ(picked(Yuv420p10, "gray16,rgb,rgb48,rgba64"), Rgb48);
  EXPECT_EQ(picked(Rgb48, "yuv420p,yuv420p10"), Yuv420p10);
  EXPECT_EQ(picked(Rgb, "yuv420p,yuv420p10"), Yuv420p);
}

TEST(Convert, TagsVideoMadeFromRgbAsPlayersExpect) {
  const auto tags = [](int width, int height) {
    const ImageFormat made = operation("Convert accept=nv12")->output_format({Rgb, width, height});
    return std::pair(made.matrix, made.range);
  };
  EXPECT_EQ(tags(720, 576), std::pair(ColorMatrix::Bt601, ColorRange::Limited));
  EXPECT_EQ(tags(1280, 536), std::pair(ColorMatrix::Bt709, ColorRange::Limited));
  EXPECT_EQ(tags(720, 1280), std::pair(ColorMatrix::Bt709, ColorRange::Limited));
}

TEST(Convert, FlattensAlphaOverTheBackground) {
  const TestImage image = TestImage::of({Bgra, 2, 1}, {0, 0, 0, 0, 0, 0, 255, 51});
  EXPECT_THAT(run("Convert format=rgb", image).samples(),
              ElementsAre(255, 255, 255, 255, 204, 204));
  EXPECT_THAT(run("Convert format=rgb background=#0000C8", image).samples(),
              ElementsAre(0, 0, 200, 51, 0, 160));
}

TEST(Adjust, DoesInYuvWhatItDoesInRgb) {
  const TestImage rgb = TestImage::of({Rgb, 3, 3}, {150, 100, 70});
  for (const std::string line :
       {"Adjust contrast=1.2 brightness=9", "Adjust hue=70 saturation=0.6"}) {
    for (const std::string format :
         {"nv12", "yuv420p range=full", "yuv444p", "p010", "yuv420p10"}) {
      const TestImage adjusted = run(line, run("Convert format=" + format, rgb));
      EXPECT_LE(largest_difference(run("Convert format=rgb", adjusted), run(line, rgb)), 2)
          << line << " in " << format;
    }
  }
}

TEST(Adjust, LeavesAlphaAlone) {
  const TestImage image = TestImage::of({Bgra, 1, 1}, {0, 0, 200, 77});
  EXPECT_THAT(run("Adjust contrast=0.5 brightness=10", image).samples(),
              ElementsAre(10, 10, 110, 77));
  EXPECT_THAT(run("Adjust saturation=0", image).samples(), ElementsAre(60, 60, 60, 77));
}

}  // namespace
}  // namespace framelane::testing
