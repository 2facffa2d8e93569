// From a stage's keys to the native modules that do its work.
#pragma once

#include <vector>

#include "compat/sima/stage_kind.h"
#include "framelane/schema.h"

namespace framelane::sima {

/// The parts, with what `values` say as their properties. Keys may be missing: the parts then
/// derive the value, or ask for it. Throws Error for lists that contradict each other.
std::vector<CompositePart> translate(const StageKind& kind, const Properties& values);

/// SimaBuffer's properties for the tensors that the stage reads or, for mla, gives.
Properties buffer_of(const StageKind& kind, const Properties& values);

/// BoxDecode's family for a `decode_type`; empty if it has none, or is to work it out.
std::string family_of(const std::string& decode_type);

/// What one box takes in SiMa's records, which follow a count of kCountBytes.
size_t bytes_for_a_box(const Properties& values);
inline constexpr size_t kCountBytes = 4;

/// The sum of a list of sizes; zero if it is unset.
size_t declared_bytes(const Properties& values, const std::string& key);

}  // namespace framelane::sima
