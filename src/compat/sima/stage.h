// One stage, from its config and its properties to checked parts.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compat/sima/stage_kind.h"
#include "framelane/schema.h"
#include "graph/json_document.h"

namespace framelane::sima {

struct StageRequest {
  const StageKind* kind = nullptr;
  const JsonDocument* config = nullptr;  ///< Null if the stage has only properties.
  Properties properties;
  /// The ONNX file that stands in for this `model_path`; empty if there is none.
  std::function<std::string(const std::string& model_path)> find_model;
};

/// What the config says is each part's fall-back, and what the properties change is its property.
/// Throws Error for a missing key, a buffer that is too small, or work that cannot be done here.
std::vector<CompositePart> load_stage(const StageRequest& request, Diagnostics& warnings);

using Loader = std::vector<CompositePart> (*)(const Properties&, Diagnostics& warnings);
/// Makes `schema` a composite of what `load` gives. Its warnings are shown even if it throws.
void expand_with(ModuleSchema& schema, Loader load);

/// The properties that choose what a boxdecode stage gives, and are no keys of its config.
std::vector<PropertySpec> decoder_properties();
PropertySpec model_property();

}  // namespace framelane::sima
