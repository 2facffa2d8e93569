#include "modules/tensor/infer/ort/ort_engine.h"

#include <cstring>

#include "modules/tensor/infer/ort/session.h"
#include "modules/tensor/onnx/rebatch.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::infer {
namespace {

using tensor::byte_size;

/// A buffer for each tensor of a network, with room for several frames' back to back.
struct Stacks {
  std::vector<std::shared_ptr<Buffer>> buffers;
  std::vector<void*> addresses;

  Stacks() = default;
  Stacks(const std::vector<TensorSpec>& specs, int count, MemoryPool& pool) {
    for (const TensorSpec& spec : specs) {
      addresses.push_back(buffers.emplace_back(pool.allocate(byte_size(spec) * count))->data());
    }
  }
};

class OrtEngine final : public Engine {
 public:
  OrtEngine(const EngineSetup& setup, DeviceStream* stream, std::string_view stacked_model)
      : network_(setup.network),
        stream_(stream),
        can_stack_(!stacked_model.empty()),
        session_(*network_, {.threads = setup.threads,
                             .stacked_model = stacked_model,
                             .max_batch = setup.max_batch,
                             .stream = stream != nullptr ? stream->native() : nullptr}) {
    if (stream == nullptr || !can_stack_) return;
    MemoryPool& pool = setup.device->pool(MemoryType::CudaDevice);
    device_inputs_ = {network_->inputs, setup.max_batch, pool};
    device_outputs_ = {network_->outputs, setup.max_batch, pool};
  }

  void prepare(int) override {}
  bool can_capture() const override { return false; }
  bool runs_frames_together() const override { return can_stack_; }

  void run(const Batch& batch, void*) override {
    if (batch.count == 1 || !can_stack_) {
      for (int frame = 0; frame < batch.count; ++frame) {
        session_.run(1, batch.on_host.inputs + frame * network_->inputs.size(),
                     batch.on_host.outputs + frame * network_->outputs.size());
      }
    } else if (stream_ != nullptr) {
      run_stacked(batch, device_inputs_, device_outputs_);
    } else {
      run_stacked(batch, {network_->inputs, batch.count, host_pool()},
                  {network_->outputs, batch.count, host_pool()});
    }
  }

 private:
  void run_stacked(const Batch& batch, const Stacks& inputs, const Stacks& outputs) const {
    const auto each_tensor = [&](const std::vector<TensorSpec>& specs, const Stacks& stacks,
                                 const auto& move) {
      for (size_t position = 0; position < specs.size(); ++position) {
        const size_t size = byte_size(specs[position]);
        for (int frame = 0; frame < batch.count; ++frame) {
          move(frame * specs.size() + position, stacks.buffers[position]->data() + frame * size,
               size);
        }
      }
    };
    each_tensor(network_->inputs, inputs, [&](size_t entry, uint8_t* stacked, size_t size) {
      copy(stacked, batch.on_host.inputs[entry], size);
    });
    session_.run(batch.count, inputs.addresses.data(), outputs.addresses.data());
    each_tensor(network_->outputs, outputs, [&](size_t entry, uint8_t* stacked, size_t size) {
      copy(batch.on_host.outputs[entry], stacked, size);
    });
  }

  void copy(void* to, const void* from, size_t size) const {
    if (stream_ == nullptr) {
      std::memcpy(to, from, size);
      return;
    }
    stream_->copy({.to = {static_cast<uint8_t*>(to)},
                   .from = {static_cast<uint8_t*>(const_cast<void*>(from))},
                   .row_bytes = size});
  }

  const std::shared_ptr<const Network> network_;
  DeviceStream* const stream_;
  const bool can_stack_;
  const ort::Session session_;
  Stacks device_inputs_;
  Stacks device_outputs_;
};

}  // namespace

std::unique_ptr<Engine> make_ort_engine(const EngineSetup& setup, DeviceStream* stream) {
  const Network& network = *setup.network;
  const auto stacked =
      setup.max_batch > 1 ? onnx::rebatch(*network.model, network.shapes) : std::nullopt;
  return std::make_unique<OrtEngine>(setup, stream,
                                     stacked ? std::string_view(*stacked) : std::string_view());
}

}  // namespace framelane::infer
