// Track's properties, and the settings that follow from them.
#pragma once

#include <vector>

#include "framelane/derivation.h"
#include "modules/track/tracker/kernel/settings.h"

namespace framelane::track {

std::vector<PropertySpec> track_properties();

/// Takes the score scale from upstream's notes, and checks the properties against them.
void derive_values(Derivation& derivation);

Settings make_settings(const Properties& properties);

/// Throws Error unless poses with that many keypoints can be tracked with these properties.
void check_keypoint_count(const Properties& properties, int64_t keypoint_count);

}  // namespace framelane::track
