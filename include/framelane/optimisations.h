#pragma once

#include <string_view>

namespace framelane {

/// Each optimisation can be switched off, to compare results and speed.
struct Optimisations {
  bool fusion = true;          ///< Join image operations into one step and one kernel.
  bool graphs = true;          ///< Replay repeated device work as a CUDA graph.
  bool batching = true;        ///< Give a step several frames at once.
  bool inlining = true;        ///< Run neighbouring steps with no queue between them.
  bool reduced_decode = true;  ///< Decode at a fraction of the size ahead of a reduction.
  bool jpeg_engines = true;    ///< Use the GPU's hardware JPEG decoders.

  /// Switches off a comma-separated list, spelt as on the command line (`fusion,jpeg-engines`).
  /// Throws Error for an unknown name.
  void disable(std::string_view names);
};

}  // namespace framelane
