#pragma once

#include <vector>

#include "framelane/properties.h"

namespace framelane::scan {

/// PageClean's properties, in the form that the stages read.
struct RestoreOptions {
  explicit RestoreOptions(const Properties& properties);

  bool edges;
  bool despeckle;
  bool deskew;
  bool flatten;
  bool binarize;
  bool crop;
  bool split;
  double dpi;       ///< Zero to follow each page.
  double max_skew;  ///< In degrees.
  double sauvola_window;
  double sauvola_k;
  double max_ink_loss;
};

std::vector<PropertySpec> restore_properties();

}  // namespace framelane::scan
