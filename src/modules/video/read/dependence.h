#pragma once

#include "modules/video/av/packet.h"

namespace framelane::video {

/// What a packet of video means to the others. Where that is not known, they need it.
struct Dependence {
  bool restarts = false;        ///< No picture from this one on refers to an earlier one.
  bool is_referenced = true;    ///< A later picture may refer to this one.
  bool has_parameters = false;  ///< It holds parameter sets, which outlast a restart.
};

Dependence dependence_of(const Packet& packet);

}  // namespace framelane::video
