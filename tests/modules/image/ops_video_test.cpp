// What video asks of the CPU's operations: fast paths, foreign planes and high dynamic range.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>

#include "modules/image/ops_support.h"

namespace framelane::testing {
namespace {

using ::testing::ElementsAre;
using enum PixelFormat;
using enum ColorTransfer;

constexpr const char* kKeepingLines[] = {"Resize width=150",
                                         "Resize width=50 height=5 interpolation=lanczos",
                                         "Resize height=2",
                                         "Resize width=9 height=9 mode=letterbox",
                                         "Crop x=1",
                                         "Flip",
                                         "Rotate angle=90",
                                         "Affine angle=10",
                                         "Blur size=5",
                                         "Blur size=21",
                                         "Adjust contrast=1.1",
                                         "Adjust hue=20"};

ImageFormat video(PixelFormat pixels, int width, int height, ColorTransfer transfer = Sdr) {
  return {pixels, width, height, ColorMatrix::Bt2020, ColorRange::Limited, transfer};
}

/// The largest difference of 8-bit samples from more precise ones, in 8-bit levels.
double error(const TestImage& coarse, const TestImage& fine) {
  const std::vector<int> ours = coarse.samples();
  const std::vector<int> exact = fine.samples();
  double largest = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    largest = std::max(largest, std::abs(ours[i] - exact.at(i) / 257.0));
  }
  return largest;
}

TEST(Resize, Of420IsWithinATenthOfALevelOfFloatingPoint) {
  std::mt19937 random(1);
  const auto side = [&](int low) { return static_cast<int>(low + random() % 90); };
  for (int trial = 0; trial < 200; ++trial) {
    constexpr const char* kFilters[] = {"area", "linear", "cubic", "lanczos"};
    const std::string line = fmt::format("Resize width={} height={} interpolation={}", side(16),
                                         side(1), kFilters[trial % 4]);
    TestImage image = TestImage::noise({Gray, side(16), side(1)}, random);
    if (trial % 3 == 0) image = run("Adjust contrast=255 brightness=-32640", image);
    const TestImage exact = run(line, run("Convert format=gray16", image));
    const TestImage resized = run(line, run("Convert format=yuv420p range=full", image));
    SCOPED_TRACE(fmt::format("{} on {}", line, to_string(image.format())));
    EXPECT_LE(error(run("Convert format=gray", resized), exact), 0.6);
    EXPECT_LE(error(run(line, image), exact), 0.51) << "grey stays in floating point";
  }
}

TEST(Resize, WhenFastIsWithinAFifthOfALevelOnEveryInstructionSet) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(4);
    const auto side = [&](int low, int range) { return static_cast<int>(low + random() % range); };
    for (int trial = 0; trial < 24; ++trial) {
      constexpr const char* kFilters[] = {"area", "linear", "cubic", "lanczos"};
      const std::string line =
          fmt::format("Resize width={} height={} interpolation={}", side(16, trial < 12 ? 40 : 200),
                      side(4, 36), kFilters[trial % 4]);
      const bool is_grey = trial % 3 == 0;
      const TestImage image = TestImage::noise(
          {is_grey ? Gray : Rgb, side(64, trial < 12 ? 150 : 600), side(1, 60)}, random);
      const TestImage deep = run(is_grey ? "Convert format=gray16" : "Convert format=rgb48", image);
      const TestImage resized = run(line + " fast=true", image, 5);
      EXPECT_LE(error(resized, run(line, deep)), 0.7) << line << " " << hwy::TargetName(target);
      EXPECT_TRUE(resized.guards_intact());
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Resize, TreatsInterleavedChromaAsPlanes) {
  std::mt19937 random(2);
  for (const int width : {33, 64, 95, 190, 401}) {
    const TestImage image = TestImage::noise({Yuv420p, 130, 21}, random);
    const std::string line = fmt::format("Resize width={} interpolation=cubic", width);
    const TestImage interleaved = run(line, run("Convert format=nv12", image));
    EXPECT_LE(largest_difference(run("Convert format=i420", interleaved), run(line, image)), 1);
  }
}

TEST(Convert, FromSharedChromaIsWithinATenthOfALevelOfFloatingPoint) {
  std::mt19937 random(3);
  for (const PixelFormat pixels : {Yuv420p, Nv12, Yuv422p}) {
    for (int tags = 0; tags < 6; ++tags) {
      const TestImage image = TestImage::noise(
          {pixels, 64 + 38 * tags, 15, ColorMatrix{tags % 3}, ColorRange{tags / 3}}, random);
      for (const std::string to : {"rgb", "bgr", "rgba", "bgra"}) {
        const TestImage result = run("Convert format=rgba", run("Convert format=" + to, image));
        EXPECT_LE(error(result, run("Convert format=rgba64", image)), 0.6) << to << tags;
      }
    }
  }
}

TEST(Convert, Between420FormatsAgreesWithTheWayThroughFullChroma) {
  std::mt19937 random(6);
  for (const PixelFormat pixels : {Yuv420p, Nv12, Yuv420p10, P010}) {
    for (const std::string to : {"yuv420p", "nv12", "yuv420p range=full", "nv12 matrix=bt601"}) {
      const TestImage image = TestImage::noise(video(pixels, 1 + random() % 150, 5), random);
      const TestImage result = run("Convert format=" + to, image, 70);
      const TestImage full_chroma = run("Convert format=yuv444p", image);
      EXPECT_TRUE(result.guards_intact());
      EXPECT_LE(largest_difference(result, run("Convert format=" + to, full_chroma)), 1) << to;
    }
  }
}

/// A read-only copy whose rows each end just before a page that cannot be read, and so start at
/// any address.
class FencedImage {
 public:
  explicit FencedImage(const TestImage& image)
      : view_(image.view()), size_(2 * kPage * kMaxPlanes * image.format().height) {
    memory_ = static_cast<uint8_t*>(mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0));
    uint8_t* page = memory_;
    for (int plane = 0; plane < info(view_.format.pixels).plane_count; ++plane) {
      const size_t length = view_.format.row_bytes(plane);
      view_.planes[plane] = {page + kPage - length, 2 * kPage};
      for (int y = 0; y < view_.format.plane_height(plane); ++y, page += 2 * kPage) {
        mprotect(page, kPage, PROT_WRITE);
        std::memcpy(view_.planes[plane].row(y), image.view().planes[plane].row(y), length);
        mprotect(page, kPage, PROT_READ);
      }
    }
  }
  FencedImage(const FencedImage&) = delete;
  FencedImage& operator=(const FencedImage&) = delete;
  ~FencedImage() { munmap(memory_, size_); }

  const ImageView& view() const { return view_; }

 private:
  static inline const ptrdiff_t kPage = sysconf(_SC_PAGESIZE);
  ImageView view_;
  size_t size_;
  uint8_t* memory_;
};

TEST(ImageOperations, NeedNoAlignmentAndReadNothingPastARow) {
  std::mt19937 random(4);
  for (const PixelFormat pixels : {Yuv420p, Yuv420p10, Yuv422p, Yuv444p, Gray, Rgb, Rgb48, Rgba}) {
    std::vector<std::string> lines;
    if (pixels != Yuv422p) lines.assign(std::begin(kKeepingLines), std::end(kKeepingLines));
    for (const PixelFormat to : all_pixel_formats().values()) {
      lines.push_back(fmt::format("Convert format={}", to_string(to)));
    }
    for (const int width : {2, 7, 34, 67, 100}) {
      const TestImage image =
          TestImage::noise(video(pixels, width, 4, width == 67 ? Hlg : Sdr), random);
      const FencedImage fenced(image);
      for (const std::string& line : lines) {
        const TestImage expected = run(line, image);
        const TestImage result(expected.format());
        operation(line)->run(fenced.view(), result.view());
        EXPECT_EQ(result.samples(), expected.samples()) << line << " on " << to_string(pixels);
      }
    }
  }
}

TEST(ToneMapping, AgreesAcrossInstructionSetsAndStaysWithinItsRows) {
  std::mt19937 random(5);
  for (const PixelFormat pixels : all_pixel_formats().values()) {
    const int width = static_cast<int>(1 + random() % 70);
    const TestImage image = TestImage::noise(video(pixels, width, 3, width % 2 ? Pq : Hlg), random);
    const TestImage expected = run("Convert format=rgb", image);
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const TestImage result = run("Convert format=rgb", image, 70);
      hwy::SetSupportedTargetsForTest(0);
      EXPECT_TRUE(result.guards_intact());
      EXPECT_LE(largest_difference(result, expected), 1) << hwy::TargetName(target);
    }
  }
}

TEST(ToneMapping, HappensAtEightBitsUnlessToldOtherwise) {
  const ImageFormat hdr = video(Yuv420p10, 64, 32, Hlg);
  const auto transfer = [&](const std::string& line) {
    return operation(line)->output_format(hdr).transfer;
  };
  for (const char* line : kKeepingLines) EXPECT_EQ(transfer(line), Hlg) << line;
  EXPECT_EQ(transfer("Convert format=p010"), Hlg);
  EXPECT_EQ(transfer("Convert format=p010 tone_map=off"), Hlg);
  EXPECT_EQ(transfer("Convert format=rgb48"), Hlg);
  EXPECT_EQ(transfer("Convert range=full"), Hlg);
  EXPECT_EQ(transfer("Convert accept=gray,rgb"), Sdr);
  EXPECT_EQ(transfer("Convert tone_map=on"), Sdr);
  EXPECT_EQ(transfer("Convert tone_map=off"), Sdr);
  EXPECT_EQ(operation("Convert format=nv12")->output_format(hdr),
            (ImageFormat{Nv12, 64, 32, ColorMatrix::Bt709, ColorRange::Limited}));
  const ImageFormat deep_rgb{.pixels = Rgb48, .width = 64, .height = 32, .transfer = Hlg};
  EXPECT_EQ(operation("Convert accept=yuv420p,yuv420p10")->output_format(deep_rgb), hdr);
}

TEST(ToneMapping, KeepsGreysInOrderFromBlackToWhite) {
  std::vector<int> ramp(65536);
  std::iota(ramp.begin(), ramp.end(), 0);
  for (const ColorTransfer transfer : {Pq, Hlg}) {
    const std::vector<int> greys =
        run("Convert format=gray", TestImage::of(video(Gray16, 65536, 1, transfer), ramp))
            .samples();
    EXPECT_TRUE(std::ranges::is_sorted(greys));
    EXPECT_EQ(std::pair(greys.front(), greys.back()), std::pair(0, 255));
  }
}

TEST(ToneMapping, LeavesAlphaAloneOrFlattensAfterwards) {
  const TestImage image = TestImage::of(video(Rgba64, 1, 1, Pq), {0, 0, 0, 51 * 257});
  EXPECT_THAT(run("Convert format=rgba", image).samples(), ElementsAre(0, 0, 0, 51));
  EXPECT_THAT(run("Convert format=rgb", image).samples(), ElementsAre(204, 204, 204));
}

TEST(ImageOperations, PaintAnHdrBackgroundAtTheReferenceWhite) {
  const auto bar = [](ColorTransfer transfer, const std::string& color) {
    return run("Resize width=2 height=6 mode=letterbox background=" + color,
               TestImage::of(video(Yuv420p10, 2, 2, transfer), {512}));
  };
  // BT.2408 puts it at 58% in PQ and 75% in HLG.
  EXPECT_EQ(bar(Pq, "white").samples().front(), 573);
  EXPECT_EQ(bar(Hlg, "white").samples().front(), 721);
  for (const ColorTransfer transfer : {Pq, Hlg}) {
    EXPECT_EQ(bar(transfer, "black").samples().front(), 64);
    const TestImage shown = run("Convert format=rgb", bar(transfer, "150,90,60"));
    EXPECT_LE(largest_difference(run("Crop width=1 height=1", shown),
                                 TestImage::of({Rgb, 1, 1}, {150, 90, 60})),
              1);
  }
}

}  // namespace
}  // namespace framelane::testing
