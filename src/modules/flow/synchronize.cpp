// The engine orders device work by itself, so these modules only make the host wait for it.

#include "framelane/module.h"
#include "modules/flow/identity.h"

namespace framelane::flow {
namespace {

constexpr int kMostFramesInOneWait = 32;

class WaitStep final : public Step {
 public:
  explicit WaitStep(StepKind kind) : kind_(kind) {}

  StepTraits traits() const override { return {.kind = kind_, .max_batch = kMostFramesInOneWait}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    context.resume_when_done(
        [ready = std::vector(frames.begin(), frames.end())](StepContext& resumed) mutable {
          for (Frame& frame : ready) resumed.emit(std::move(frame));
        });
  }

 private:
  const StepKind kind_;
};

void add_wait(Registry& registry, const std::string& name, StepKind kind, const std::string& help) {
  registry.add(
      {.name = name,
       .category = Category::Utility,
       .help = help + " Without a GPU it passes frames on.",
       .tags = {"function:sync", "backend:cuda", "media:any", "format:any"},
       .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::CudaDevice}},
                .outputs = {{.name = "output", .memory = PinMemory::CudaDevice}}},
       .create = [](const StepSetup&) { return make_stages(std::make_unique<IdentityStep>()); },
       .has_cuda = true,
       .pinned = DeviceKind::Cuda});
  registry.add_cuda(
      name, [kind](const StepSetup&) { return make_stages(std::make_unique<WaitStep>(kind)); });
}

const Registration kSynchronize([](Registry& registry) {
  add_wait(registry, "CudaStreamSynchronize", StepKind::Stateless,
           "Passes a frame on once the GPU has finished making it.");
  add_wait(registry, "CuCtxSynchronize", StepKind::Serial,
           "Passes a frame on once the GPU has finished making it and all the frames before it.");
});

}  // namespace
}  // namespace framelane::flow
