// `usePinnedMemory`, which the registry gives to every source.
#pragma once

#include "core/property_specs.h"
#include "framelane/schema.h"

namespace framelane {

inline constexpr std::string_view kUsePinnedMemory = "usePinnedMemory";

inline void offer_pinned_memory(ModuleSchema& schema) {
  if (schema.category != Category::Source || schema.property(kUsePinnedMemory) != nullptr) return;
  schema.properties.push_back(flag_property(
      std::string(kUsePinnedMemory), false,
      "In a run that uses a GPU, make frames in HOST_PINNED memory, which uploads faster."));
}

/// The engine makes a step's frames in pinned memory if its pins say so.
inline void apply_pinned_memory(const Properties& properties, Pins& pins) {
  if (!properties.has(kUsePinnedMemory) || !properties.flag(kUsePinnedMemory)) return;
  for (Pin& output : pins.outputs) {
    if (output.memory == PinMemory::Host) output.memory = PinMemory::HostPinned;
  }
}

}  // namespace framelane
