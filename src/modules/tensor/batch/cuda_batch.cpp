#include "framelane/module.h"
#include "modules/tensor/batch/batch_step.h"

namespace framelane::tensor {
namespace {

const Registration kBatch([](Registry& registry) {
  registry.add_cuda("Batch", make_batch_stages);
});

}  // namespace
}  // namespace framelane::tensor
