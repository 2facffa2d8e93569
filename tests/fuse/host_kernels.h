// Runs generated kernels without a GPU, by compiling their source with the host's compiler.
#pragma once

#include <map>
#include <string>

#include "framelane/frame.h"
#include "fuse/program.h"

namespace framelane::testing {

class HostKernels {
 public:
  void add(const fuse::Program& program);
  /// Compiles all that was added. Throws with the compiler's log.
  void compile();
  size_t size() const { return kernels_.size(); }

  /// Every image lies among guard bytes, and throws if a kernel changes one. Outputs start as
  /// noise, and the input is aligned no better than load_alignment() asks.
  Payload run(const fuse::Program& program, const Payload& input, int tile_rows) const;
  /// On the caller's images, which are in the order of Program::images.
  void run(const fuse::Program& program, std::span<const ImageView> images, int tile_rows) const;

 private:
  using Entry = void (*)(const void* job);

  std::map<std::string, Entry> kernels_;
};

}  // namespace framelane::testing
