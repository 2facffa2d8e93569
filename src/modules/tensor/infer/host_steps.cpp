#include "modules/tensor/infer/host_steps.h"

#include <algorithm>

#include "framelane/log.h"
#include "modules/tensor/infer/binding.h"
#include "modules/tensor/infer/network.h"
#include "modules/tensor/infer/ort/ort_engine.h"
#include "modules/tensor/infer/ort/session.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::infer {
namespace {

class InferStep final : public Step {
 public:
  InferStep(const EngineSetup& setup, const StepTraits& traits)
      : traits_(traits),
        network_(setup.network),
        outputs_(std::make_shared<TensorSet>(TensorSet{network_->outputs})),
        engine_(make_ort_engine(setup)) {}

  StepTraits traits() const override { return traits_; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    Binding binding(*network_, MemoryType::Host, context);
    binding.add_all(frames, outputs_);
    if (binding.count() == 0) return;
    engine_->prepare(binding.count());
    engine_->run({binding.count(), {binding.inputs().data(), binding.outputs().data()}}, nullptr);
    context.count_named("batches", engine_->runs_frames_together() ? 1 : binding.count());
  }

 private:
  const StepTraits traits_;
  const std::shared_ptr<const Network> network_;
  const std::shared_ptr<const TensorSet> outputs_;
  const std::unique_ptr<Engine> engine_;
};

/// For a model whose outputs' shapes only a run makes certain. Each frame says what it holds.
class UncertainInferStep final : public Step {
 public:
  UncertainInferStep(const EngineSetup& setup, const StepTraits& traits)
      : traits_(traits), network_(setup.network), session_(*network_, {.threads = setup.threads}) {}

  StepTraits traits() const override { return traits_; }

  void process(Frame frame, StepContext& context) override {
    Binding binding(*network_, MemoryType::Host, context);
    binding.add_inputs(*frame);
    const std::vector<onnx::Constant> results = session_.run(binding.inputs().data());
    auto outputs = std::make_shared<TensorSet>(TensorSet{network_->outputs});
    for (size_t position = 0; position < results.size(); ++position) {
      TensorSpec& output = outputs->tensors[position];
      if (element_of(results[position].type) != output.element) {
        throw Error("E529", "the model's output '" + output.name + "' is not of its declared type");
      }
      output.shape = results[position].shape;
    }
    tensor::pack(outputs->tensors, kTensorAlignment);
    Frame result = binding.add_outputs(frame, outputs);
    for (size_t position = 0; position < results.size(); ++position) {
      std::ranges::copy(results[position].bytes,
                        static_cast<uint8_t*>(binding.outputs()[position]));
    }
    context.emit(std::move(result));
    context.count_named("batches", 1);
  }

 private:
  const StepTraits traits_;
  const std::shared_ptr<const Network> network_;
  const ort::Session session_;
};

}  // namespace

Stages make_host_stages(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  if (properties.text("engine") == "cudnn") {
    log(Severity::Warning, "'" + setup.id + "' is on the CPU, so ONNX Runtime runs it, not cuDNN");
  }
  const int wanted = static_cast<int>(properties.integer("threads"));
  EngineSetup engine{.network = planned_network(setup),
                     .threads = wanted == 0 ? setup.threads : std::min(wanted, setup.threads)};
  // Each call works on its own thread, and all calls share ONNX Runtime's `threads - 1` helpers.
  StepTraits traits{.max_concurrency = engine.threads > 1 ? setup.threads - engine.threads + 1 : 0};
  if (!has_certain_outputs(*engine.network)) {
    return make_stages(std::make_unique<UncertainInferStep>(engine, traits));
  }
  if (properties.has("batch") && setup.optimisations.batching) {
    traits.max_batch = engine.max_batch = static_cast<int>(properties.integer("batch"));
  }
  return make_stages(std::make_unique<InferStep>(engine, traits));
}

}  // namespace framelane::infer
