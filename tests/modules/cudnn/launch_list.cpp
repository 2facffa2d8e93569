// test-launch-list MODEL SIDE [compile | run FRAMES INPUT OUTPUT]
// Prints the cuDNN engine's launches for a model whose open axes are SIDE long. It can also compile
// a kernel with each head, or run them on the host from one file of bytes to another.
#include <fmt/format.h>

#include <fstream>
#include <map>

#include "host_run.h"

#ifdef FRAMELANE_HAVE_CUDA
#include "cuda/kernel_compiler.h"
#endif

namespace framelane::cudnn {
namespace {

constexpr int kLacks = 4;
constexpr int64_t kEnoughThreads = 2000;  // Small tensors then get strips of every height.

int compile([[maybe_unused]] const Program& program) {
#ifdef FRAMELANE_HAVE_CUDA
  const HostRun host(program, 1, 1);
  std::map<Head, std::string> sources;
  for (const Launch& launch : program.launches) {
    const Call call = make_call(program, launch, host.memory(), 1, kEnoughThreads);
    const auto* pass = std::get_if<PassCall>(&call);
    if (pass != nullptr) sources.emplace(launch.head, kernel_source(pass->style));
  }
  int count = 0;
  for (const auto& [head, source] : sources) {
    cuda::compile_kernel_cached(source, ++count % 3 == 0 ? 75 : 90, cuda::kernel_cache_folder());
  }
  fmt::print("compiled {} kernels\n", count);
#else
  fmt::print("this build has no NVRTC\n");
#endif
  return 0;
}

int run(const Program& program, int frames, const std::string& from, const std::string& to) {
  HostRun host(program, frames, frames + 1);
  std::ifstream input(from, std::ios::binary);
  if (!input.read(reinterpret_cast<char*>(host.inputs().data()), std::ssize(host.inputs())))
    return 1;
  for (const Launch& launch : program.launches) host.run(launch, kEnoughThreads);
  std::ofstream output(to, std::ios::binary);
  output.write(reinterpret_cast<char*>(host.outputs().data()), std::ssize(host.outputs()));
  return output.flush() ? 0 : 1;
}

int act_on(const std::vector<std::string>& words) {
  try {
    const Program program = make_program(load_network(words.at(0), std::stoi(words.at(1))));
    for (const Launch& launch : program.launches) fmt::print("{}\n", describe(launch));
    if (words.size() == 2) return 0;
    if (words[2] == "compile") return compile(program);
    return run(program, std::stoi(words.at(3)), words.at(4), words.at(5));
  } catch (const Unsupported& lack) {
    fmt::print("lacks {}\n", lack.what());
    return kLacks;
  }
}

}  // namespace
}  // namespace framelane::cudnn

int main(int argc, char** argv) { return framelane::cudnn::act_on({argv + 1, argv + argc}); }
