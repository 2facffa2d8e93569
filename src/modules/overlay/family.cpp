#include "framelane/module.h"
#include "modules/overlay/modules.h"

namespace framelane::overlay {
namespace {

const Registration kOverlays([](Registry& registry) {
  for (Module& module : all_modules()) {
    module.schema.has_cuda = true;
    module.schema.create = [create = module.create](const StepSetup& setup) {
      return create(setup, cpu_backend());
    };
    registry.add(std::move(module.schema));
  }
});

}  // namespace
}  // namespace framelane::overlay
