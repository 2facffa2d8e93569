#include "framelane/module.h"
#include "modules/flow/identity.h"
#include "modules/flow/pins.h"

namespace framelane::flow {
namespace {

void configure(const Properties& properties, Pins& pins) {
  pins.inputs = numbered(any_input(), properties.integer("inputs"));
}

// The engine hands a step the frames of all its inputs as they come, so passing them on is all.
const Registration kInterleave([](Registry& registry) {
  registry.add(
      {.name = "Interleave",
       .category = Category::Utility,
       .help = "Passes on the frames of several inputs as they come, each with its stream's id.",
       .tags = routing_tags({"function:flow"}),
       .pins = {numbered(any_input(), kUsualPinCount), {any_output()}},
       .properties = {pin_count_property("inputs", "input")},
       .configure = configure,
       .create = [](const StepSetup&) { return make_stages(std::make_unique<IdentityStep>()); }});
});

}  // namespace
}  // namespace framelane::flow
