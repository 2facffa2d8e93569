#pragma once

#include "modules/track/tracker/kernel/settings.h"

namespace framelane::track {

enum class Preset { Default, Agile };

Tuning box_tuning(Preset preset);
Tuning pose_tuning(Preset preset);

}  // namespace framelane::track
