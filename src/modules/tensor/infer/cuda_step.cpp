#include <cstring>

#include "cuda/runtime.h"
#include "framelane/module.h"
#include "modules/tensor/infer/batch_parts.h"
#include "modules/tensor/infer/binding.h"
#include "modules/tensor/infer/network.h"
#include "modules/tensor/infer/ort/ort_engine.h"

namespace framelane::infer {
namespace {

constexpr int kDefaultBatch = 16;

/// ONNX Runtime on a stream of its own, which each call's stream leads into and then waits for.
class ProviderEngine final : public Engine {
 public:
  explicit ProviderEngine(const EngineSetup& setup)
      : stream_(setup.device->create_stream()), engine_(make_ort_engine(setup, stream_.get())) {
    cuda::check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "create an event");
  }
  ~ProviderEngine() override { cudaEventDestroy(event_); }

  void prepare(int count) override { engine_->prepare(count); }
  bool can_capture() const override { return false; }
  bool runs_frames_together() const override { return engine_->runs_frames_together(); }

  void run(const Batch& batch, void* stream) override {
    auto* const outer = static_cast<cudaStream_t>(stream);
    order(outer, cuda::native(*stream_));
    try {
      engine_->run(batch, stream_->native());
    } catch (...) {
      // What it has queued still uses the frames' memory.
      order(cuda::native(*stream_), outer);
      throw;
    }
    order(cuda::native(*stream_), outer);
  }

 private:
  void order(cudaStream_t first, cudaStream_t second) const {
    cuda::check(cudaEventRecord(event_, first), "record an event");
    cuda::check(cudaStreamWaitEvent(second, event_, 0), "wait for an event");
  }

  const std::unique_ptr<DeviceStream> stream_;
  const std::unique_ptr<Engine> engine_;
  cudaEvent_t event_ = nullptr;
};

std::unique_ptr<Engine> make_engine(const std::string& name, const EngineSetup& setup) {
  if (name != "cudnn") return std::make_unique<ProviderEngine>(setup);
#if FRAMELANE_HAVE_CUDNN
  return make_cudnn_engine(setup);
#else
  throw std::logic_error("the plan chose cuDNN, which this build lacks");
#endif
}

class CudaInferStep final : public Step {
 public:
  CudaInferStep(const EngineSetup& setup, std::unique_ptr<Engine> engine)
      : network_(setup.network),
        outputs_(std::make_shared<TensorSet>(TensorSet{network_->outputs})),
        max_batch_(setup.max_batch),
        engine_(std::move(engine)),
        parts_(max_batch_) {}

  /// The device work of a Serial step's calls runs in order, as the engine's one workspace needs.
  StepTraits traits() const override { return {.kind = StepKind::Serial, .max_batch = max_batch_}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    Binding binding(*network_, MemoryType::CudaDevice, context);
    binding.add_all(frames, outputs_);
    if (binding.count() == 0) return;
    const std::vector<int> parts =
        engine_->can_capture() ? parts_.cut(binding.count()) : std::vector{binding.count()};
    for (const int part : parts) engine_->prepare(part);
    for (const std::span<uint8_t> gap : binding.gaps()) {
      cuda::check(cudaMemsetAsync(gap.data(), 0, gap.size(), cuda::native(context.stream())),
                  "clear the bytes between tensors");
    }
    enqueue(binding, parts, context);
    context.count(Counter::LibraryCalls, 1);
    if (parts.size() > 1) context.count_named("batches_in_parts", 1);
    context.count_named("batches", engine_->runs_frames_together() ? 1 : binding.count());
  }

 private:
  void enqueue(const Binding& binding, const std::vector<int>& parts, StepContext& context) {
    if (!engine_->can_capture()) {
      const Batch batch{binding.count(), {binding.inputs().data(), binding.outputs().data()}};
      return engine_->run(batch, context.stream().native());
    }
    const auto inputs = std::as_bytes(std::span(binding.inputs()));
    const auto outputs = std::as_bytes(std::span(binding.outputs()));
    ReplayableWork work{
        .parameters = std::vector<uint8_t>(inputs.size() + outputs.size()),
        .shape = {parts.begin(), parts.end()},
        .enqueue = [this, parts, split = inputs.size()](void* stream, const uint8_t* tables) {
          BatchTable table{reinterpret_cast<const void* const*>(tables),
                           reinterpret_cast<void* const*>(tables + split)};
          for (const int part : parts) {
            engine_->run({.count = part, .on_device = table}, stream);
            table.inputs += part * network_->inputs.size();
            table.outputs += part * network_->outputs.size();
          }
        }};
    std::memcpy(work.parameters.data(), inputs.data(), inputs.size());
    std::memcpy(work.parameters.data() + inputs.size(), outputs.data(), outputs.size());
    context.launch(std::move(work));
  }

  const std::shared_ptr<const Network> network_;
  const std::shared_ptr<const TensorSet> outputs_;
  const int max_batch_;
  const std::unique_ptr<Engine> engine_;
  BatchParts parts_;
};

Stages make_cuda_stages(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  const int batch =
      properties.has("batch") ? static_cast<int>(properties.integer("batch")) : kDefaultBatch;
  const EngineSetup engine{.network = planned_network(setup),
                           .max_batch = setup.optimisations.batching ? batch : 1,
                           .device = setup.device};
  return make_stages(
      std::make_unique<CudaInferStep>(engine, make_engine(properties.text("gpu_engine"), engine)));
}

const Registration kInfer([](Registry& registry) { registry.add_cuda("Infer", make_cuda_stages); });

}  // namespace
}  // namespace framelane::infer
