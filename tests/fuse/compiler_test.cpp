// NVRTC and the disk cache, neither of which needs a GPU.

#include <gmock/gmock.h>

#ifdef FRAMELANE_HAVE_CUDA

#include <fmt/core.h>

#include <fstream>
#include <future>

#include "cuda/kernel_compiler.h"
#include "fuse/programs.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kMachineCode = "\177ELF";
constexpr const char* kTinySource = "extern \"C\" __global__ void fused(int* to) { *to = 1; }";

/// Between them, every fragment, and every kind of layout both loaded and stored.
std::vector<std::string> varied_sources() {
  using enum PixelFormat;
  const std::pair<PixelFormat, const char*> chains[] = {
      {Nv12, "Convert format=rgb ! Resize width=320 ! Blur size=5 ! Adjust contrast=1.2"},
      {Rgba, "Resize width=99 height=99 mode=letterbox interpolation=cubic ! Convert format=p010"},
      {Gray16, "Resize width=99 height=99 mode=fill interpolation=lanczos ! Convert format=yuyv"},
      {Yuv420p, "Resize width=99 ! Adjust hue=30"},
      {Uyvy, "Convert format=yuv444p ! Resize width=99 interpolation=nearest ! Rotate angle=90"},
      {Yuv444p, "Affine angle=9 interpolation=nearest ! Convert format=bayer_grbg"},
      {BayerRggb, "Convert format=yuv420p"},
      {Yuv420p, "Convert format=bgra ! Blur size=15 ! Convert format=rgba64"},
      {P010, "Convert format=rgba64 ! Rotate angle=9 ! Convert format=nv12"},
      {Yuv420p10, "Resize width=99 ! Convert format=yuv422p"},
      {Yuv422p, "Convert format=yuv420p10"},
      {Gray, "Solarize ! Blur size=17"}};
  Registry registry;
  registry.add_folder(Registry::family_folder());
  registry.add_folder(test_plugin_folder());
  std::vector<std::string> sources;
  for (const auto& [pixels, line] : chains) {
    for (const fuse::Kernel& kernel : program_of(line, {pixels, 640, 480}, registry).kernels) {
      sources.push_back(kernel.source);
    }
  }
  for (const ColorTransfer transfer : {ColorTransfer::Pq, ColorTransfer::Hlg}) {
    const ImageFormat hdr{Yuv420p10, 640, 480, ColorMatrix::Bt2020, ColorRange::Limited, transfer};
    sources.push_back(program_of("Convert format=rgb ! Resize width=320", hdr).kernels[0].source);
  }
  return sources;
}

TEST(KernelCompiler, CompilesEveryFragmentAndLayoutForOldAndNewCards) {
  const std::vector<std::string> sources = varied_sources();
  const auto compile_all = [&](int architecture) {
    for (const std::string& source : sources) {
      EXPECT_THAT(cuda::compile_kernel(source, architecture), StartsWith(kMachineCode));
    }
  };
  auto oldest = std::async(std::launch::async, compile_all, 75);
  compile_all(90);
  oldest.get();
}

TEST(KernelCompiler, GivesPtxForACardNewerThanItself) {
  const std::string source = program_of(kMainJob, {PixelFormat::Rgb, 1920, 1080}).kernels[0].source;
  EXPECT_THAT(cuda::compile_kernel(source, 990),
              HasSubstr(fmt::format(".entry {}(", fuse::kKernelName)));
}

TEST(KernelCompiler, NamesWhatIsWrongWithABrokenFragment) {
  std::string source = program_of("Flip", {PixelFormat::Gray, 8, 8}).kernels[0].source;
  source.replace(source.find("struct Reorient {"), 0, "misspelt_word ");
  const TempFolder cache;
  try {
    cuda::compile_kernel_cached(source, 90, cache.path());
    ADD_FAILURE() << "it compiled";
  } catch (const FatalError& error) {
    EXPECT_EQ(error.diagnostic().code, "E803");
    EXPECT_THAT(error.diagnostic().message, HasSubstr("misspelt_word"));
  }
  EXPECT_TRUE(fs::is_empty(cache.path()));
}

class KernelCache : public ::testing::Test {
 protected:
  std::string compile() const {
    return cuda::compile_kernel_cached(kTinySource, 90, folder_.path());
  }
  fs::path entry() const { return *fs::directory_iterator(folder_.path()); }

  /// A miss writes the entry anew, which shows in its date.
  bool hits() const {
    const fs::file_time_type long_ago = fs::last_write_time(entry()) - std::chrono::hours(24);
    fs::last_write_time(entry(), long_ago);
    EXPECT_EQ(compile(), code_);
    return fs::last_write_time(entry()) == long_ago;
  }

  TempFolder folder_;
  std::string code_ = compile();
};

TEST_F(KernelCache, HitsForTheSameSourceAndCardOnly) {
  EXPECT_THAT(code_, StartsWith(kMachineCode));
  EXPECT_TRUE(hits());
  EXPECT_NE(cuda::compile_kernel_cached(kTinySource, 75, folder_.path()), code_);
  EXPECT_NE(cuda::compile_kernel_cached("__global__ void other() {}", 90, folder_.path()), code_);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 3);
}

TEST_F(KernelCache, MendsADamagedEntry) {
  const uintmax_t size = fs::file_size(entry());
  for (const uintmax_t position : {uintmax_t{0}, size / 2, size - 4}) {
    std::fstream(entry()).seekp(static_cast<std::streamoff>(position)) << "junk";
    EXPECT_FALSE(hits()) << "overwritten at " << position;
    fs::resize_file(entry(), position);
    EXPECT_FALSE(hits()) << "cut at " << position;
  }
  EXPECT_TRUE(hits());
}

TEST_F(KernelCache, DoesWithoutAFolderThatCannotBeWritten) {
  // Not even root can make a folder inside a file.
  EXPECT_EQ(cuda::compile_kernel_cached(kTinySource, 90, entry() / "kernels"), code_);
  EXPECT_EQ(cuda::compile_kernel_cached(kTinySource, 90, {}), code_);
}

}  // namespace
}  // namespace framelane::testing

#else

TEST(KernelCompiler, NeedsTheCudaToolkit) { GTEST_SKIP() << "this build has no NVRTC"; }

#endif
