// UNTESTED: this is compiled, but has never run, as Wine has no shared handles.
#pragma once

#include "render/d3d12/frame_feed.h"

namespace framelane::render::d3d12 {

/// A CUDA context that can write into the textures of its own adapter.
class ICudaSharing {
 public:
  virtual ~ICudaSharing() = default;

  virtual LUID adapter() const = 0;
  /// This object and the device must outlive the feed.
  virtual std::unique_ptr<IFrameFeed> make_feed(Device& device) const = 0;
};

/// For the thread's current context. Null if there is none, or no driver, or no CUDA in the build.
std::unique_ptr<ICudaSharing> find_cuda();

}  // namespace framelane::render::d3d12
