#include <cuda_runtime_api.h>
#include <framelane/module.h>

namespace example {
namespace {

using namespace framelane;

class CudaFillStep final : public Step {
 public:
  explicit CudaFillStep(const StepSetup& setup) : level_(setup.properties.integer("level")) {}

  void process(Frame frame, StepContext& context) override {
    Payload filled = context.allocate(frame->payload.format, MemoryType::CudaDevice);
    const cudaError_t status =
        cudaMemsetAsync(filled.buffer->data(), level_, filled.buffer->size(),
                        static_cast<cudaStream_t>(context.stream().native()));
    if (status != cudaSuccess) throw FatalError("E802", cudaGetErrorString(status));
    context.emit(with_payload(frame, std::move(filled)));
  }

 private:
  int level_;
};

const Registration kCudaFill([](Registry& registry) {
  registry.add_cuda("Fill", [](const StepSetup& setup) {
    return make_stages(std::make_unique<CudaFillStep>(setup));
  });
});

}  // namespace
}  // namespace example
