// Reading a stage's JSON by the declarations of its keys.
#pragma once

#include "compat/sima/stage_kind.h"
#include "graph/json_document.h"

namespace framelane::sima {

/// The keys that the file has, checked, under their declared names and in the newer spelling of
/// depths. A bad value is left out with a warning, as an unknown key is; for a required key it
/// throws Error.
Properties read_config(const JsonDocument& config, const StageKind& kind, Diagnostics& warnings);

/// Those of `properties` that stand in for keys, in the same form, and the rest as they are.
/// Throws Error for a bad value.
Properties read_overrides(const Properties& properties, const StageKind& kind);

/// Which of simaaiprocesscvu's kernels a config is for: its `graph_name`, or what its keys suit.
const StageKind& cvu_kind_of(const JsonDocument& config);

}  // namespace framelane::sima
