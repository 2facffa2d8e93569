#include "cuda/loaded_kernel.h"
#include "framelane/module.h"
#include "framelane/transfer.h"
#include "modules/tensor/stages/pass_jobs.h"
#include "modules/tensor/stages/stage_run.h"

namespace framelane::tensor {
namespace {

constexpr int kMaxBatch = 32;

/// One launch takes every tensor of every frame of a batch through the whole run.
class CudaStageStep final : public Step {
 public:
  CudaStageStep(StageKind kind, const StepSetup& setup) : run_(kind, setup) {}

  StepTraits traits() const override { return {.max_batch = kMaxBatch}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    PassJobs jobs;
    for (const Frame& frame : frames) {
      try {
        context.emit(prepare(frame, jobs, context));
      } catch (...) {
        context.fail(frame->info, diagnose_current_exception());
      }
    }
    if (!jobs.empty()) enqueue(jobs, context);
  }

 private:
  /// Allocates a frame's result, adds its jobs, and returns the frame that will result.
  Frame prepare(const Frame& frame, PassJobs& jobs, StepContext& context) {
    const std::shared_ptr<const Route> route = run_.route_for(*frame);
    if (!route) return frame;
    uint8_t* from = frame->payload.planes[0].data;
    if (reinterpret_cast<size_t>(from) % sizeof(kernel::Bits) != 0) {
      from = copy_payload(frame->payload, MemoryType::CudaDevice, context).planes[0].data;
    }
    Payload content = context.allocate(route->format, MemoryType::CudaDevice);
    jobs.add(*route, from, content.planes[0].data);
    return make_tensor_frame(frame, std::move(content), route->outputs);
  }

  void enqueue(const PassJobs& jobs, StepContext& context) {
    const cuda::LoadedKernel* kernel = *kernels_.get(jobs.most_recodings(), [&] {
      return &cuda::LoadedKernel::get(pass_kernel_source(jobs.most_recodings()));
    });
    const int blocks = jobs.blocks_per_job();
    const int slots = jobs.job_slots();
    ReplayableWork work{.parameters = std::vector<uint8_t>(jobs.byte_size()),
                        .shape = {reinterpret_cast<uint64_t>(kernel), static_cast<uint64_t>(blocks),
                                  static_cast<uint64_t>(slots)},
                        .enqueue = [=](void* stream, const uint8_t* parameters) {
                          kernel->launch(static_cast<cudaStream_t>(stream), blocks, slots,
                                         parameters);
                        }};
    jobs.write(work.parameters.data());
    context.launch(std::move(work));
    context.count(Counter::KernelLaunches, 1);
  }

  StageRun run_;
  Recent<int, const cuda::LoadedKernel*> kernels_;
};

const Registration kStages([](Registry& registry) {
  using enum StageKind;
  for (const StageKind kind : {Quantize, Dequantize, Tessellate, Detessellate, Slice}) {
    registry.add_cuda(std::string(to_string(kind)), [kind](const StepSetup& setup) {
      return make_stages(std::make_unique<CudaStageStep>(kind, setup));
    });
  }
});

}  // namespace
}  // namespace framelane::tensor
