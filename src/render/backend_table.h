#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "render/frame_shape.h"
#include "render/video_renderer.h"

namespace framelane::render {

/// Chooses a backend by a frame's layout and memory, and makes each on first use.
/// `Backend` is a graphics API's own backend interface.
template <class Backend>
class BackendTable {
 public:
  using Factory = std::function<std::unique_ptr<Backend>()>;

  void add(PixelLayout layout, Memory memory, Factory make) {
    entries_.push_back({layout, memory, std::move(make), nullptr});
  }

  bool supports(PixelLayout layout, Memory memory) const {
    for (const Entry& entry : entries_) {
      if (entry.layout == layout && entry.memory == memory) return true;
    }
    return false;
  }

  /// The backend lives as long as the table. Throws RenderError if none was added for the frame.
  Backend& select(const VideoFrame& frame) {
    for (Entry& entry : entries_) {
      if (entry.layout != frame.layout || entry.memory != frame.memory) continue;
      if (!entry.backend) entry.backend = entry.make();
      return *entry.backend;
    }
    throw RenderError("this renderer has no backend for " + to_string(frame.layout) +
                      " frames in " + to_string(frame.memory) + " memory");
  }

 private:
  struct Entry {
    PixelLayout layout;
    Memory memory;
    Factory make;
    std::unique_ptr<Backend> backend;
  };

  std::vector<Entry> entries_;
};

}  // namespace framelane::render
