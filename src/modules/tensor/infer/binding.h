// From frames to the addresses that an engine takes.
#pragma once

#include <span>

#include "framelane/step.h"
#include "modules/tensor/infer/engine.h"

namespace framelane::infer {

/// The tensor of `given` for each of `inputs`: by name if all are named alike, else by position.
/// One that lacks the batch axis gains it. Throws Error if their number, type or tiling is wrong.
std::vector<TensorSpec> match_inputs(std::span<const TensorSpec> inputs,
                                     std::span<const TensorSpec> given);

/// Whether `given` is one run of bytes that holds all `inputs`, back to back at their offsets.
bool holds_packed(std::span<const TensorSpec> given, std::span<const TensorSpec> inputs);

/// The tables of one call's frames. Valid during that call.
class Binding {
 public:
  Binding(const Network& network, MemoryType memory, StepContext& context)
      : network_(network), memory_(memory), context_(context) {}

  /// Fails the frames that do not suit the network, and sends a frame of `outputs` for each of the
  /// others. Their content is for the engine to write before the call ends.
  void add_all(std::span<const Frame> frames, const std::shared_ptr<const TensorSet>& outputs);

  /// Adds the frame's tensors to inputs(). Throws Error.
  void add_inputs(const FrameData& frame);
  /// Adds room for these to outputs(), with zeros between them, and returns their frame.
  Frame add_outputs(const Frame& from, const std::shared_ptr<const TensorSet>& outputs);

  int count() const { return static_cast<int>(inputs_.size() / network_.inputs.size()); }
  const std::vector<const void*>& inputs() const { return inputs_; }
  const std::vector<void*>& outputs() const { return outputs_; }
  /// Those in device memory, which the caller must fill with zeros.
  const std::vector<std::span<uint8_t>>& gaps() const { return gaps_; }

 private:
  const Network& network_;
  const MemoryType memory_;
  StepContext& context_;
  std::vector<const void*> inputs_;
  std::vector<void*> outputs_;
  std::vector<std::span<uint8_t>> gaps_;
  std::vector<Payload> held_;
};

}  // namespace framelane::infer
