#include <bit>

#include "cuda/loaded_kernel.h"
#include "framelane/module.h"
#include "modules/vision/decode/decoder.h"
#include "modules/vision/decode/device_batch.h"

namespace framelane::vision::decode {
namespace {

constexpr int kMaxBatch = 32;

/// In the order of Pass.
const std::vector<CUfunction>& kernels() {
  static const std::vector<CUfunction> functions = [] {
    const cuda::LoadedModule module(program_source(), cuda::Arithmetic::Exact);
    std::vector<CUfunction> found;
    for (const char* name : kKernelNames) found.push_back(module.find(name));
    return found;
  }();
  return functions;
}

class CudaStep final : public Step {
 public:
  explicit CudaStep(const StepSetup& setup)
      : decoder_(setup), launches_(launches_for(decoder_.settings().heads)) {}

  StepTraits traits() const override { return {.max_batch = kMaxBatch}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    std::vector<Job> jobs;
    for (const Frame& frame : frames) {
      try {
        Prepared prepared = decoder_.prepare(frame, MemoryType::CudaDevice, context);
        jobs.push_back(prepared.job);
        context.emit(std::move(prepared.result));
      } catch (...) {
        context.fail(frame->info, diagnose_current_exception());
      }
    }
    if (jobs.empty()) return;
    const auto slots = static_cast<int>(std::bit_ceil(jobs.size()));
    ReplayableWork work{.parameters = std::vector<uint8_t>(parameter_bytes(slots)),
                        .shape = {static_cast<uint64_t>(slots)},
                        .enqueue = [this, slots](void* stream, uint8_t* parameters) {
                          enqueue(static_cast<cudaStream_t>(stream), parameters, slots);
                        }};
    write_parameters(decoder_.settings(), jobs, work.parameters.data());
    context.launch(std::move(work));
    context.count(Counter::KernelLaunches, launches_.size());
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    decoder_.reconfigure(properties);
  }

 private:
  /// Safe to capture.
  void enqueue(cudaStream_t stream, uint8_t* parameters, int slots) const {
    for (const Launch& launch : launches_) {
      const PassArguments arguments{parameters, launch.blocks_per_job};
      cuda::LoadedModule::launch(kernels_[static_cast<size_t>(launch.pass)], stream,
                                 launch.blocks_per_job * slots, kThreads, &arguments);
    }
  }

  const std::vector<CUfunction>& kernels_ = kernels();
  Decoder decoder_;
  const std::vector<Launch> launches_;
};

const Registration kBoxDecode([](Registry& registry) {
  registry.add_cuda("BoxDecode", [](const StepSetup& setup) {
    return make_stages(std::make_unique<CudaStep>(setup));
  });
});

}  // namespace
}  // namespace framelane::vision::decode
