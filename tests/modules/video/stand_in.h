#pragma once

#include <gmock/gmock.h>

#include "framelane/registry.h"

namespace framelane::video {

/// Fills `registry` with the families, and gives one module another CUDA implementation.
template <class Factory>
void add_stand_in(Registry& registry, const std::string& module, Factory factory) {
  registry.add_folder(Registry::family_folder());
  try {
    registry.cuda_factory(module);  // Would otherwise load later, and replace the stand-in.
  } catch (const Error& error) {
    EXPECT_THAT(error.diagnostic().code, ::testing::StartsWith("E10"));
  }
  registry.add_cuda(module, factory);
}

}  // namespace framelane::video
