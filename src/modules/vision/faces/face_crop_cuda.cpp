#include "framelane/module.h"
#include "modules/vision/faces/crop_step.h"

namespace framelane::faces {
namespace {

const Registration kFaceCrop([](Registry& registry) {
  registry.add_cuda("FaceCrop", make_crop_stages);
});

}  // namespace
}  // namespace framelane::faces
