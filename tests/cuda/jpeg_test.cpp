// JPEG files through the GPU's codecs, with and without its hardware decoders.

#include <fmt/core.h>

#include "cuda/rig.h"
#include "fuse/pictures.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

namespace fs = std::filesystem;

constexpr double kLeastPsnr = 35;

class Jpeg : public GpuTest, public ::testing::WithParamInterface<bool> {
 protected:
  static bool uses_engines() { return GetParam(); }
  static RunOptions options() { return device_options({.jpeg_engines = uses_engines()}); }

  /// Adds a picture unlike its neighbours to the input folder.
  fs::path add_file(const ImageFormat& format, const char* extension,
                    const char* subsampling = "420") {
    fs::path path = inputs_ / fmt::format("{:03}.{}", file_count_, extension);
    run_line(
        fmt::format("TestSource ! FileWriter path='{}' subsampling={}", path.string(), subsampling),
        cpu_options(), {{{waves(format, file_count_++)}}});
    return path;
  }

  static std::string reader(const TempFolder& folder) {
    return fmt::format("FileReader path='{}'", folder.path().string());
  }

  TempFolder inputs_;
  int file_count_ = 0;
};

uint64_t named_count(const StepReport& step, std::string_view name) {
  const auto found = step.named_counters.find(name);
  return found != step.named_counters.end() ? found->second : 0;
}

void expect_same_pictures(const Outcome& actual, const Outcome& expected) {
  ASSERT_EQ(actual.frames.size(), expected.frames.size());
  for (size_t i = 0; i < expected.frames.size(); ++i) {
    const std::string& name = expected.frames[i]->info.source->name;
    SCOPED_TRACE(name + ", " + to_string(expected.image(i).format));
    EXPECT_EQ(actual.frames[i]->info.source->name, name);
    EXPECT_GE(psnr(actual.image(i), expected.image(i)), kLeastPsnr);
  }
}

TEST_P(Jpeg, AWarmRunNeitherCopiesPixelsNorAllocates) {
  constexpr int kFiles = 48;
  for (int i = 0; i < kFiles; ++i) add_file({PixelFormat::Rgb, 640, 360}, "jpg");
  const auto run_job = [&](const TempFolder& outputs, const RunOptions& chosen) {
    return run_line(reader(inputs_) +
                        " ! Resize width=320 ! Blur size=5 ! Adjust contrast=1.2 brightness=9" +
                        fmt::format(" ! FileWriter path='{}'", (outputs / "{name}.jpg").string()),
                    chosen)
        .report;
  };
  const TempFolder outputs;
  run_job(outputs, options());
  const RunReport warm = run_job(outputs, options());
  SCOPED_TRACE(to_text(warm));
  EXPECT_TRUE(warm.succeeded());
  for (const Counter copy : {Counter::RawUploads, Counter::RawDownloads, Counter::DeviceCopies}) {
    EXPECT_EQ(warm.totals[copy], 0) << to_string(copy);
  }
  for (const Counter copy : {Counter::EncodedUploads, Counter::EncodedDownloads}) {
    EXPECT_EQ(warm.totals[copy], on_gpu() ? kFiles : 0) << to_string(copy);
  }
  for (const StepReport& step : warm.steps) EXPECT_EQ(step.fell_back, 0) << step.id;
  EXPECT_EQ(warm.device_memory.allocations, 0);
  EXPECT_EQ(warm.pinned_memory.allocations, 0);

  const TempFolder expected;
  run_job(expected, cpu_options());
  expect_same_pictures(run_line(reader(outputs) + " ! TestSink", cpu_options()),
                       run_line(reader(expected) + " ! TestSink", cpu_options()));
}

TEST_P(Jpeg, AMixedFolderDecodesInOrderAsOnTheCpu) {
  constexpr int kSizes[][2] = {{640, 480}, {1, 1},    {17, 9},     {333, 251},
                               {8, 1000},  {1001, 3}, {1920, 1080}};
  uint64_t for_the_cpu = 0;
  for (const auto [width, height] : kSizes) {
    for (const char* subsampling : {"420", "422", "444"}) {
      add_file({PixelFormat::Rgb, width, height}, "jpg", subsampling);
    }
    add_file({PixelFormat::Gray, width, height}, "jpg");
    if (width % 2 == 1) {
      add_file({PixelFormat::Rgb, width, height}, "png");
      ++for_the_cpu;
    }
  }
  const fs::path truncated = add_file({PixelFormat::Rgb, 640, 480}, "jpg");
  fs::resize_file(truncated, fs::file_size(truncated) / 2);
  ++for_the_cpu;
  add_file({PixelFormat::Rgb, 4000, 3000}, "jpg");
  add_file({PixelFormat::Gray, 99, 99}, "jpg");

  const std::string line = reader(inputs_) + " ! TestSink";
  const Outcome cpu = run_line(line, cpu_options());
  const Outcome device = run_line(line, options());
  SCOPED_TRACE(to_text(device.report));
  EXPECT_GE(std::ssize(cpu.frames), file_count_ - 1);
  EXPECT_EQ(device.report.frames_failed, cpu.report.frames_failed);
  expect_same_pictures(device, cpu);

  const StepReport& decoder = device.step("ImageDecode");
  if (!on_gpu()) return;
  const uint64_t on_engines = named_count(decoder, "decoded_on_engines");
  const uint64_t by_kernels = named_count(decoder, "decoded_by_kernels");
  fmt::print("{} files: {} on engines, {} by kernels, {} on the CPU\n", file_count_, on_engines,
             by_kernels, decoder.fell_back);
  EXPECT_EQ(decoder.fell_back, for_the_cpu);
  EXPECT_EQ(on_engines + by_kernels + decoder.fell_back, file_count_);
  EXPECT_TRUE(uses_engines() || on_engines == 0);  // Not every card has engines.
}

INSTANTIATE_TEST_SUITE_P(Engines, Jpeg, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "On" : "Off"; });

}  // namespace
}  // namespace framelane::testing
