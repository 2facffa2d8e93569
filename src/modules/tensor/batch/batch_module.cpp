#include "core/pixel_format_list.h"
#include "core/property_specs.h"
#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/tensor/batch/batch_step.h"

namespace framelane::tensor {
namespace {

ModuleSchema batch_schema() {
  return {.name = "Batch",
          .help = "Stacks consecutive tensors or pictures into one tensor, for a host program.",
          .tags = {"function:batch", "backend:auto", "media:tensor", "format:raw"},
          .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Image, FrameKind::Tensor}}},
                   .outputs = {{.name = "output", .kinds = {FrameKind::Tensor}}}},
          .properties = {integer_property("size", 32, 1, 65536, "The frames in a full batch."),
                         {.name = "format",
                          .type = PropertyType::Choice,
                          .default_value = "rgb",
                          .choices = {"rgb", "bgr", "rgba", "bgra", "gray"},
                          .choice_aliases = {{"grey", "gray"}},
                          .help = "The channels of pictures, which are stacked as NHWC bytes."}},
          .cost = {.cpu = 50, .cuda = 1},
          .configure =
              [](const Properties& properties, Pins& pins) {
                pins.inputs[0].formats = parse_pixel_formats("format", properties.text("format"));
              },
          .probe = [](const Properties&) { return facts_with({.packs_frames = true}); },
          .create = make_batch_stages,
          .has_cuda = true};
}

const Registration kBatch([](Registry& registry) { registry.add(batch_schema()); });

}  // namespace
}  // namespace framelane::tensor
