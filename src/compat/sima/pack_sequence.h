#pragma once

#include <string>
#include <vector>

#include "compat/sima/stage_kind.h"
#include "graph/json_document.h"

namespace framelane::sima {

struct PackStage {
  std::string name;
  const StageKind* kind = nullptr;
  std::string config_name;  ///< Without its folders.
  std::string input;        ///< An earlier stage's name, or `decoder`.
};

/// The stages of a `pipeline_sequence.json` that lead from the decoder to the one named `last`, or
/// to the last of all if that is empty. Throws a pack_error, or Error E203 for an unknown `last`.
std::vector<PackStage> read_sequence(const JsonDocument& sequence, const std::string& last);

}  // namespace framelane::sima
