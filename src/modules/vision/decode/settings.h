// From BoxDecode's properties to its kernels' parameters.
#pragma once

#include "framelane/derivation.h"
#include "modules/vision/decode/kernel/job.h"
#include "modules/vision/decode/reading.h"

namespace framelane::vision::decode {

std::string text_or_empty(const Properties& properties, std::string_view name);
/// Throws Error E552 for strides that cannot be.
Hints hints_in(const Properties& properties);

/// From the properties and the contract that derive_values left.
Settings make_settings(const Properties& properties, const Contract& contract);
/// Takes the properties that can change while running.
void set_live_values(const Properties& properties, Settings& settings);

/// The run of bytes that holds one frame's results as SiMa's records.
TensorSpec sima_records(const Settings& settings);

}  // namespace framelane::vision::decode
