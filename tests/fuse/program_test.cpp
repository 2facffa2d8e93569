// How many kernels a chain becomes, and what they depend on.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <set>

#include "fuse/programs.h"

namespace framelane::testing {
namespace {

constexpr ImageFormat kRgb{PixelFormat::Rgb, 1920, 1080};
constexpr ImageFormat kNv12{PixelFormat::Nv12, 1920, 1080, ColorMatrix::Bt709, ColorRange::Limited};

size_t kernel_count(const std::string& line, const ImageFormat& input = kRgb) {
  return program_of(line, input).kernels.size();
}

TEST(Fusing, TheMainJobsAreOneKernelWithNoImageBetween) {
  for (const fuse::Program& program :
       {program_of(kMainJob, kRgb), program_of(kMainJob, {PixelFormat::Rgb, 4000, 3000}),
        program_of(std::string("Convert format=rgb ! ") + kMainJob, kNv12)}) {
    EXPECT_EQ(program.kernels.size(), 1);
    EXPECT_EQ(program.images.size(), 2);
  }
}

TEST(Fusing, AChainThatChangesNothingHasNoKernel) {
  const fuse::Program program = program_of("Resize width=1920 ! Adjust ! Convert format=rgb", kRgb);
  EXPECT_TRUE(program.kernels.empty());
  EXPECT_EQ(program.result, 0);
}

TEST(Fusing, SizesColorTagsAndValuesAreArgumentsRatherThanSource) {
  const auto kernel = [](const char* values, const ImageFormat& input) {
    const fuse::Program program =
        program_of(fmt::format("Convert format=rgb ! Resize width=500 ! Adjust {}", values), input);
    EXPECT_EQ(program.kernels.size(), 1);
    return program.kernels.front();
  };
  const fuse::Kernel first = kernel("contrast=1.2", kNv12);
  for (const fuse::Kernel& other : {kernel("contrast=0.5 brightness=-3", kNv12),
                                    kernel("contrast=1.2", {PixelFormat::Nv12, 1281, 719})}) {
    EXPECT_EQ(other.source, first.source);
    EXPECT_NE(other.job, first.job);
  }
  EXPECT_EQ(kernel("hue=20", kNv12).source, kernel("saturation=0.3", kNv12).source);
}

TEST(Fusing, AFolderOfMixedSizesNeedsFewKernels) {
  Random random(1);
  std::set<std::string> sources;
  for (int i = 0; i < 500; ++i) {
    const int width = i % 5 == 0 ? 960 * between(random, 1, 4) : between(random, 1, 8000);
    const ImageFormat format{PixelFormat::Rgb, width, between(random, 1, width)};
    for (const auto& kernel : program_of(kMainJob, format).kernels) sources.insert(kernel.source);
  }
  // No resize, a halving, and the general filter unrolled or not.
  EXPECT_LE(sources.size(), 4);
}

TEST(Splitting, PointsAndMovesNeverSplit) {
  EXPECT_EQ(kernel_count("Adjust hue=9 ! Crop x=3 ! Flip ! Rotate angle=90 ! Convert format=gray ! "
                         "Blur size=15 ! Adjust contrast=2 ! Convert format=nv12"),
            1);
}

TEST(Splitting, OnlyPointsFollowAStencil) {
  EXPECT_EQ(kernel_count("Blur size=3 ! Blur size=3"), 2);
  EXPECT_EQ(kernel_count("Blur size=3 ! Adjust contrast=2 ! Flip"), 2);
}

TEST(Splitting, ASubsampledResultIsStored) {
  EXPECT_EQ(kernel_count("Convert format=yuv444p ! Convert format=rgb"), 1);
  for (const char* format : {"nv12", "yuyv", "bayer_rggb"}) {
    EXPECT_EQ(kernel_count(fmt::format("Convert format={} ! Convert format=rgb", format)), 2);
  }
}

TEST(Splitting, LumaAndChromaHaveAKernelEach) {
  const fuse::Program program = program_of(kMainJob, kNv12);
  ASSERT_EQ(program.kernels.size(), 2);
  EXPECT_EQ(program.images.size(), 2);
  EXPECT_EQ(program.kernels[0].output.width, 960);
  EXPECT_EQ(program.kernels[1].output.width, 480);
}

TEST(Splitting, AGatherDoesNotRepeatCostlyWork) {
  EXPECT_EQ(kernel_count("Blur size=17"), 2);
  EXPECT_EQ(kernel_count("Resize width=500 interpolation=lanczos ! Rotate angle=10"), 2);
  EXPECT_EQ(kernel_count("Resize width=500 interpolation=lanczos ! Crop width=100"), 1);
  // Demosaicing is costly, but halving reads each pixel once.
  const ImageFormat mosaic{PixelFormat::BayerRggb, 1920, 1080};
  EXPECT_EQ(kernel_count("Convert format=rgb ! Resize width=960", mosaic), 1);
  EXPECT_EQ(kernel_count("Convert format=rgb ! Resize width=3840", mosaic), 2);
}

TEST(Splitting, NestedGathersDoNotGrowWithoutBound) {
  const std::string twice = "Resize width=512 ! Resize width=256";
  const ImageFormat input{PixelFormat::Rgb, 1024, 1024};
  EXPECT_EQ(kernel_count(twice, input), 1);
  EXPECT_EQ(kernel_count(twice + " ! Resize width=128 ! Resize width=64", input), 2);
}

}  // namespace
}  // namespace framelane::testing
