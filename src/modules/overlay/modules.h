// The family's modules. Each is declared once, and both halves of the family register it.
#pragma once

#include <string>
#include <vector>

#include "core/property_specs.h"
#include "framelane/schema.h"
#include "modules/overlay/backend.h"

namespace framelane::overlay {

struct Module {
  ModuleSchema schema;  ///< Without its `create`.
  std::function<Stages(const StepSetup&, const Backend&)> create;
};

// Each gives a native module, and the ApraPipes name for it.
std::vector<Module> text_modules();
std::vector<Module> shape_modules();
std::vector<Module> image_modules();
std::vector<Module> histogram_modules();
std::vector<Module> plot_modules();
std::vector<Module> all_modules();

/// From pictures of any format but a mosaic to pictures. `tags` need not name the media.
ModuleSchema picture_schema(std::string name, std::string help, std::vector<std::string> tags);
/// Adds an optional input of records. The first input may then bring them too, as split_inputs()
/// describes.
void take_records(ModuleSchema& schema, std::string pin);

PropertySpec text_property(std::string name, std::string usual, std::string help);
/// From 0 to 1.
PropertySpec fraction_property(std::string name, double usual, std::string help);

}  // namespace framelane::overlay
