#pragma once

#include <cstdint>
#include <string>

#include "framelane/properties.h"

namespace framelane::overlay {

/// A corner of a picture, the middle of its top or bottom, or its centre.
struct Anchor {
  enum class Side { Start, Middle, End };

  Side across = Side::Start;
  Side down = Side::Start;

  /// `name` is one of position_property()'s choices.
  static Anchor named(const std::string& name);
};

/// Where something of length `inner` starts within `outer`. `offset` leads away from the edge.
int place(Anchor::Side side, int outer, int inner, int offset);

/// A live choice, named `position`.
PropertySpec position_property(std::string usual, std::string help);

}  // namespace framelane::overlay
