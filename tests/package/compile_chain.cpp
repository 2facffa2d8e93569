// test-compile-chain LINE: fuses those image operations for RGB pictures, compiles the kernels with
// NVRTC, and prints their sources. It needs no GPU.

#include <iostream>

#include "cuda/kernel_compiler.h"
#include "fuse/programs.h"

int main(int argc, char** argv) {
  using namespace framelane;
  if (argc != 2) return 3;
  const fuse::Program program = testing::program_of(argv[1], {PixelFormat::Rgb, 1920, 1080});
  for (const fuse::Kernel& kernel : program.kernels) {
    if (!cuda::compile_kernel(kernel.source, 90).starts_with("\177ELF")) return 2;
    std::cout << "// compiled kernel\n" << kernel.source << '\n';
  }
  return 0;
}
