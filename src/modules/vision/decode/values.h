// BoxDecode's properties, and how their values are settled.
#pragma once

#include "framelane/derivation.h"

namespace framelane::vision::decode {

std::vector<PropertySpec> box_decode_properties();
/// BoxDecode's ModuleSchema::configure.
void choose_output_kind(const Properties& properties, Pins& pins);
/// BoxDecode's ModuleSchema::derive.
void derive_values(Derivation& derivation);

}  // namespace framelane::vision::decode
