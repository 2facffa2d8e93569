// Working out which family of detector some tensors come from.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "framelane/tensor.h"
#include "modules/vision/decode/kernel/heads.h"

namespace framelane::vision::decode {

/// What is known beside the tensors. Zero and empty stand for unknown, but the size must be known.
struct Hints {
  int input_width = 0;
  int input_height = 0;
  std::string family;
  int class_count = 0;
  int keypoint_count = 0;
  std::vector<double> strides;
};

/// One way to understand the tensors.
struct Reading {
  std::string_view family;
  Heads heads;                  ///< Without anchors.
  std::vector<double> strides;  ///< Empty if they cannot be told, and do not matter.
  bool is_customary = false;    ///< The family's own exporter lays tensors out in this way.
};

/// The reading that suits the hints best, or else is the most usual. Throws Error E550 if there is
/// none, and E551 if there are several.
Reading read_tensors(std::span<const TensorSpec> tensors, const Hints& hints);

}  // namespace framelane::vision::decode
