// What generated kernels compute, against each operation's CPU code.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "fuse/host_kernels.h"
#include "fuse/kernel/tiles.h"
#include "fuse/programs.h"

namespace framelane::testing {
namespace {

/// One rounding of 8-bit samples.
constexpr double kOneLevel = 1.01;

/// One chain on one picture.
struct Trial {
  std::string name;
  Payload input;
  Payload expected;
  double tolerance = 0;
  fuse::Program fused;
  std::vector<fuse::Program> unfused;
};

class Trials {
 public:
  void add(const std::string& line, const Payload& input, double tolerance) {
    const ImageFormat format = input.image().format;
    const ImageChain chain = parse_chain(line);
    const auto links = chain.specialise(format);
    Trial& trial = trials_.emplace_back(Trial{fmt::format("{}: {}", to_string(format), line), input,
                                              run_on_cpu(chain, input), tolerance,
                                              fuse::make_program(format, links)});
    kernels_.add(trial.fused);
    for (const ImageChain::Link& link : links) {
      kernels_.add(trial.unfused.emplace_back(fuse::make_program(link.input, {&link, 1})));
    }
  }

  void check() {
    kernels_.compile();
    double largest = 0;
    int tile_rows = kernel::kMostTileRows;
    for (const Trial& trial : trials_) {
      SCOPED_TRACE(trial.name);
      const Payload fused = kernels_.run(trial.fused, trial.input, tile_rows);
      tile_rows = tile_rows == kernel::kBandRows ? kernel::kMostTileRows : tile_rows / 2;
      Payload unfused = trial.input;
      for (const auto& program : trial.unfused) unfused = kernels_.run(program, unfused, tile_rows);
      const double difference = largest_difference(fused.image(), trial.expected.image());
      EXPECT_LE(difference, trial.tolerance);
      EXPECT_LE(largest_difference(unfused.image(), trial.expected.image()), trial.tolerance);
      EXPECT_LE(largest_difference(fused.image(), unfused.image()), trial.tolerance);
      largest = std::max(largest, difference);
    }
    fmt::print("{} pictures, {} kernels: the largest difference is {:.2f} levels\n", trials_.size(),
               kernels_.size(), largest);
  }

 private:
  std::vector<Trial> trials_;
  HostKernels kernels_;
};

TEST(FusedPixels, RandomChainsAgreeFusedUnfusedAndOnTheCpu) {
  const char* given = std::getenv("FRAMELANE_TEST_CHAINS");
  const int count = given != nullptr ? std::stoi(given) : 60;
  Trials trials;
  for (int seed = 0; seed < count; ++seed) {
    const RandomChain chain = random_chain(seed, 3);
    for (const Payload& input : chain.inputs) trials.add(chain.line, input, chain.tolerance);
  }
  trials.check();
}

TEST(FusedPixels, EveryFormatIsLoadedAndStored) {
  Random random(1);
  Trials trials;
  for (const PixelFormat pixels : all_pixel_formats().values()) {
    const PixelFormat other = pixels == PixelFormat::Rgba ? PixelFormat::Rgb : PixelFormat::Rgba;
    const double tolerance = info(pixels).has_alpha() ? 2 * kOneLevel : kOneLevel;
    for (const int width : {1, 2, 7, 8, 133}) {
      const int height = between(random, 1, 11);
      trials.add(fmt::format("Convert format={}", to_string(other)),
                 noise({pixels, width, height}, random), tolerance);
      trials.add(fmt::format("Convert format={}", to_string(pixels)),
                 noise({other, width, height}, random), tolerance);
    }
  }
  trials.check();
}

TEST(FusedPixels, ToneMappingAgreesAndFuses) {
  using enum PixelFormat;
  Random random(5);
  Trials trials;
  const std::pair<PixelFormat, const char*> routes[] = {
      {Yuv420p10, "rgb"}, {P010, "yuv420p"}, {Rgba64, "bgra"},
      {Rgba64, "rgb"},    {Gray16, "gray"},  {Yuv420p10, "p010 tone_map=on"}};
  for (const ColorTransfer transfer : {ColorTransfer::Pq, ColorTransfer::Hlg}) {
    ImageFormat hdr{Yuv420p10, 133, 70, ColorMatrix::Bt2020, ColorRange::Limited, transfer};
    EXPECT_EQ(program_of("Convert format=rgb ! Resize width=60 ! Blur", hdr).kernels.size(), 1);
    for (const auto& [from, to] : routes) {
      hdr.pixels = from;
      trials.add(fmt::format("Convert format={}", to), noise(hdr, random), 2 * kOneLevel);
    }
  }
  trials.check();
}

TEST(FusedPixels, StencilsMeetAtTileEdgesAndMirrorTinyPictures) {
  Random random(2);
  Trials trials;
  for (int radius = 1; radius <= kMaxStencilRadius; ++radius) {
    const int tile = kernel::tile_width(radius);
    for (const int width : {1, 2, radius, tile - 1, tile, tile + 1, 2 * tile + 1}) {
      const int height = width > tile ? kernel::kMostTileRows + 1 : between(random, 1, 9);
      trials.add(fmt::format("Blur size={}", 2 * radius + 1),
                 noise({PixelFormat::Gray, width, height}, random), kOneLevel);
    }
  }
  trials.check();
}

TEST(FusedPixels, HalvingTakesItsShortCutInEveryLayout) {
  Random random(3);
  Trials trials;
  for (const PixelFormat pixels :
       {PixelFormat::Rgb, PixelFormat::Rgba, PixelFormat::Nv12, PixelFormat::Yuv420p10}) {
    for (const int width : {264, 262}) {  // Half of the second has an odd number of chroma samples.
      const Payload picture = noise({pixels, width, 20}, random);
      const std::string half = fmt::format("Resize width={}", width / 2);
      trials.add(half, picture, info(pixels).has_alpha() ? 2 * kOneLevel : kOneLevel);
      trials.add("Convert format=bgr ! " + half + " ! Blur size=5 ! Adjust contrast=1.2", picture,
                 5);
    }
  }
  trials.check();
}

TEST(FusedPixels, NoToleranceIsWideEnoughToHideAFault) {
  struct Fault {
    std::string line;
    std::string right;
    std::string wrong;
  };
  const Fault faults[] = {
      {"Blur size=3", "kBorder = Border::Mirror", "kBorder = Border::Replicate"},
      {"Affine angle=10", "kLinear ? 0 : WarpNumber::kOne / 2", "WarpNumber::kOne / 2"},
      {"Adjust contrast=1.2 ! Resize width=20", "saturate(fmaf(p.c[0]", "(fmaf(p.c[0]"}};
  Random random(4);
  const Payload picture = noise({PixelFormat::Rgb, 40, 30}, random);
  for (const Fault& fault : faults) {
    SCOPED_TRACE(fault.line);
    fuse::Program program = program_of(fault.line, picture.image().format);
    std::string& source = program.kernels.front().source;
    ASSERT_NE(source.find(fault.right), std::string::npos);
    source.replace(source.find(fault.right), fault.right.size(), fault.wrong);
    HostKernels kernels;
    kernels.add(program);
    kernels.compile();
    EXPECT_GT(largest_difference(kernels.run(program, picture, kernel::kBandRows).image(),
                                 run_on_cpu(parse_chain(fault.line), picture).image()),
              kLargestTolerance);
  }
}

}  // namespace
}  // namespace framelane::testing
