#pragma once

#include <memory>
#include <vector>

#include "cuda/loaded_kernel.h"
#include "fuse/program.h"

namespace framelane::cuda {

/// A program whose kernels are on the device.
struct LoadedProgram {
  explicit LoadedProgram(fuse::Program unloaded);

  fuse::Program program;
  std::vector<const LoadedKernel*> kernels;
};

/// A frame's program, and the images that it runs on.
struct FrameWork {
  std::shared_ptr<const LoadedProgram> loaded;
  std::vector<ImageView> images;
};

/// The image in `payload`, or a copy of it if a fused kernel cannot load it where it lies.
ImageView aligned_for_loads(const Payload& payload, StepContext& context);

/// Launches a batch of frames: each kernel once, whatever the frames' sizes.
void launch_fused(const std::vector<FrameWork>& work, StepContext& context);

}  // namespace framelane::cuda
