// What NVRTC makes of the kernels, which needs no GPU.

#include <gmock/gmock.h>

#ifdef FRAMELANE_HAVE_CUDA

#include <nvrtc.h>

#include "cuda/kernel_compiler.h"
#include "modules/scan/cuda/kernels.h"

namespace framelane::scan::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// What the assembler says of each kernel.
std::string assembler_report(const char* architecture) {
  const char* options[] = {"-std=c++20", "-fmad=false", "--ptxas-options=-v", architecture};
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, device::program_source().c_str(), "scan.cu", 0, nullptr, nullptr);
  const nvrtcResult result = nvrtcCompileProgram(program, std::ssize(options), options);
  size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  nvrtcDestroyProgram(&program);
  EXPECT_EQ(result, NVRTC_SUCCESS) << log;
  return log;
}

TEST(ScanProgram, CompilesForOldAndNewCardsWithNoLocalMemory) {
  for (const char* architecture : {"-arch=sm_75", "-arch=sm_90"}) {
    const std::string report = assembler_report(architecture);
    EXPECT_THAT(report, Not(HasSubstr("warning")));
    for (const std::string& name : device::entry_names()) {
      const size_t start = report.find("Function properties for " + name + "\n");
      ASSERT_NE(start, std::string::npos) << report;
      EXPECT_THAT(report.substr(start, report.find("Used", start) - start),
                  HasSubstr(" 0 bytes stack frame, 0 bytes spill stores"))
          << architecture;
    }
  }
}

TEST(ScanProgram, RoundsEachOperationAsTheHostDoes) {
  constexpr int kFutureCard = 990;  // Is given PTX.
  const std::string ptx =
      cuda::compile_kernel(device::program_source(), kFutureCard, cuda::Arithmetic::Exact);
  EXPECT_NE(ptx.find("mul.rn.f32"), std::string::npos);
  // The assembler may fuse an operation that names no rounding.
  for (const char* loose : {"fma.", "mul.f32", "add.f32", "sub.f32", ".approx", ".ftz"}) {
    EXPECT_EQ(ptx.find(loose), std::string::npos) << loose;
  }
}

}  // namespace
}  // namespace framelane::scan::testing

#else

TEST(ScanProgram, NeedsTheCudaToolkit) { GTEST_SKIP() << "this build has no NVRTC"; }

#endif
