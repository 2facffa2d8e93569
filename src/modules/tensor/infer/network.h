// Settling a model's tensors for one frame.
#pragma once

#include <span>

#include "framelane/schema.h"
#include "modules/tensor/infer/engine.h"

namespace framelane::infer {

/// What BatchTable promises of every address.
inline constexpr size_t kTensorAlignment = 16;

/// The model's inputs, for Facts::takes: an open batch axis is 1, and other open axes stay so.
/// Throws Error unless frames can hold all of its inputs and outputs.
std::vector<TensorSpec> declared_inputs(const onnx::Model& model);

/// Throws Error unless the model takes inputs of these shapes. Leaves the outputs empty.
Network make_network(std::shared_ptr<const onnx::Model> model,
                     const std::vector<onnx::Shape>& input_shapes);

/// Runs the model once if nothing else tells their shapes. An axis whose size depends on the
/// content, as after a NonMaxSuppression, is -1, and the offsets are then left at 0.
std::vector<TensorSpec> find_outputs(const Network& network);

/// Of an Infer module whose values are derived.
Network planned_network(const Properties& properties);
std::shared_ptr<const Network> planned_network(const StepSetup& setup);

/// Whether every output's shape was worked out, and agrees with what the file declares.
bool has_certain_outputs(const Network& network);

bool has_open_axes(std::span<const TensorSpec> specs);

/// As `1x3x64x64,1x2`.
std::string format_shapes(const std::vector<onnx::Shape>& shapes);
/// Throws Error.
std::vector<onnx::Shape> parse_shapes(std::string_view text);

}  // namespace framelane::infer
