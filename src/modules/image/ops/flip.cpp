#include "modules/image/ops/reorient.h"

namespace framelane::ops {
namespace {

std::shared_ptr<const ImageOperation> make_flip(const Properties& properties) {
  const std::string& direction = properties.text("direction");
  return make_reorient(
      {.mirror_x = direction != "vertical", .mirror_y = direction != "horizontal"});
}

ModuleSchema flip_schema() {
  ModuleSchema schema = operation_schema("Flip", "flip", "Mirrors images.", make_flip);
  schema.properties = {{.name = "direction",
                        .type = PropertyType::Choice,
                        .default_value = "horizontal",
                        .choices = {"horizontal", "vertical", "both"},
                        .help = "horizontal swaps left and right; vertical swaps top and bottom."}};
  schema.fragment_kind = FragmentKind::Gather;
  schema.cost = {.cpu = 500, .cuda = 5};
  return schema;
}

const Registration kFlip([](Registry& registry) { registry.add(flip_schema()); });

}  // namespace
}  // namespace framelane::ops
