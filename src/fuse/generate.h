#pragma once

#include <optional>
#include <vector>

#include "fuse/program.h"

namespace framelane::fuse {

/// What one kernel does: points and gathers, then at most one stencil, then points.
struct Recipe {
  ImagePart input;
  ImagePart output;
  std::vector<Fragment> fragments;
  int stencil_channels = 0;  ///< Zero when there is no stencil.
  bool unrolled = true;
  std::optional<Store> store;  ///< In place of the output's layout.
};

/// Writes the kernel's source and lays its job out.
Kernel generate_kernel(const Recipe& recipe);

}  // namespace framelane::fuse
