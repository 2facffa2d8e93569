#include "modules/flow/identity.h"

#include "framelane/module.h"

namespace framelane::flow {
namespace {

const Registration kIdentity([](Registry& registry) {
  registry.add(
      {.name = "Identity",
       .category = Category::Utility,
       .help = "Passes every frame on unchanged, wherever it is.",
       .tags = {"function:flow", "backend:cpu", "media:any", "format:any"},
       .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any}},
                .outputs = {{.name = "output", .memory = PinMemory::Any}}},
       .create = [](const StepSetup&) { return make_stages(std::make_unique<IdentityStep>()); }});
});

}  // namespace
}  // namespace framelane::flow
