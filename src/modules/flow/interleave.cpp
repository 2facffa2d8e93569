#include "framelane/module.h"
#include "modules/flow/identity.h"

namespace framelane::flow {
namespace {

constexpr int64_t kDefaultInputs = 2;

std::vector<Pin> input_pins(int64_t count) {
  std::vector<Pin> pins;
  for (int64_t number = 1; number <= count; ++number) {
    pins.push_back(
        {.name = "input_" + std::to_string(number), .kinds = kAnyKind, .memory = PinMemory::Any});
  }
  return pins;
}

void configure(const Properties& properties, Pins& pins) {
  pins.inputs = input_pins(properties.integer("inputs"));
}

// The engine hands a step the frames of all its inputs as they come, so passing them on is all.
const Registration kInterleave([](Registry& registry) {
  registry.add(
      {.name = "Interleave",
       .category = Category::Utility,
       .help = "Passes on the frames of several inputs as they come, each with its stream's id.",
       .tags = {"function:flow", "backend:cpu", "media:any", "format:any"},
       .pins = {.inputs = input_pins(kDefaultInputs),
                .outputs = {{.name = "output", .memory = PinMemory::Any}}},
       .properties = {{.name = "inputs",
                       .type = PropertyType::Int,
                       .default_value = kDefaultInputs,
                       .min = 1,
                       .max = 1024,
                       .help = "How many input pins there are, named from input_1."}},
       .configure = configure,
       .create = [](const StepSetup&) { return make_stages(std::make_unique<IdentityStep>()); }});
});

}  // namespace
}  // namespace framelane::flow
