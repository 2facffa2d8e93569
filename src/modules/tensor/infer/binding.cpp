#include "modules/tensor/infer/binding.h"

#include <fmt/core.h>

#include <algorithm>

#include "framelane/transfer.h"
#include "modules/tensor/infer/network.h"
#include "modules/tensor/parts/frames.h"

namespace framelane::infer {
namespace {

std::string describe_all(std::span<const TensorSpec> specs) {
  std::string text;
  for (const TensorSpec& spec : specs) {
    text += fmt::format("{}{}{} {}{}", text.empty() ? "" : ", ",
                        spec.name.empty() ? "" : "'" + spec.name + "' as ",
                        tensor::element_name(spec.element), onnx::to_string(spec.shape),
                        spec.tiling ? " in tiles" : "");
  }
  return text;
}

Error mismatch(std::span<const TensorSpec> inputs, std::span<const TensorSpec> given) {
  const bool is_tiled = std::ranges::any_of(given, [](const auto& spec) { return !!spec.tiling; });
  return {
      "E525",
      fmt::format("the model takes {}, but is given {}", describe_all(inputs), describe_all(given)),
      is_tiled ? "Put Detessellate before Infer."
               : "Give it those tensors. For pictures, Preprocess does."};
}

std::vector<TensorSpec> locate_inputs(const std::vector<TensorSpec>& inputs,
                                      const FrameData& frame) {
  const std::shared_ptr<const TensorSet> set = tensor::tensors_of(frame);
  const std::vector<TensorSpec>& given = set->tensors;
  if (holds_packed(given, inputs)) return inputs;
  std::vector<TensorSpec> matched = match_inputs(inputs, given);
  if (!std::ranges::equal(matched, inputs, {}, &TensorSpec::shape, &TensorSpec::shape)) {
    throw mismatch(inputs, given);
  }
  return matched;
}

}  // namespace

std::vector<TensorSpec> match_inputs(std::span<const TensorSpec> inputs,
                                     std::span<const TensorSpec> given) {
  const auto named_like = [&](const TensorSpec& input) {
    return std::ranges::find(given, input.name, &TensorSpec::name);
  };
  const bool by_name = std::ranges::all_of(
      inputs, [&](const TensorSpec& input) { return named_like(input) != given.end(); });
  if (!by_name && given.size() != inputs.size()) throw mismatch(inputs, given);
  std::vector<TensorSpec> matched;
  for (const TensorSpec& input : inputs) {
    TensorSpec spec = by_name ? *named_like(input) : given[matched.size()];
    if (spec.element != input.element || spec.tiling) throw mismatch(inputs, given);
    if (spec.shape.size() + 1 == input.shape.size() && input.shape[0] == 1) {
      spec.shape.insert(spec.shape.begin(), 1);
    }
    matched.push_back(std::move(spec));
  }
  return matched;
}

bool holds_packed(std::span<const TensorSpec> given, std::span<const TensorSpec> inputs) {
  return given.size() == 1 && given[0].element == ElementType::U8 && given[0].offset == 0 &&
         !given[0].tiling &&
         given[0].shape == onnx::Shape{static_cast<int64_t>(tensor::byte_size(inputs))};
}

void Binding::add_all(std::span<const Frame> frames,
                      const std::shared_ptr<const TensorSet>& outputs) {
  for (const Frame& frame : frames) {
    const size_t bound = inputs_.size();
    try {
      add_inputs(*frame);
      context_.emit(add_outputs(frame, outputs));
    } catch (...) {
      inputs_.resize(bound);
      context_.fail(frame->info, diagnose_current_exception());
    }
  }
}

void Binding::add_inputs(const FrameData& frame) {
  for (const TensorSpec& spec : locate_inputs(network_.inputs, frame)) {
    uint8_t* data = frame.payload.planes[0].data + spec.offset;
    if (reinterpret_cast<uintptr_t>(data) % kTensorAlignment != 0) {
      Payload part{TensorFormat{spec.element, spec.shape}, frame.payload.buffer};
      part.planes[0].data = data;
      data = held_.emplace_back(copy_payload(part, memory_, context_)).planes[0].data;
    }
    inputs_.push_back(data);
  }
}

Frame Binding::add_outputs(const Frame& from, const std::shared_ptr<const TensorSet>& outputs) {
  const Payload& content =
      held_.emplace_back(context_.allocate(tensor::content_format(*outputs), memory_));
  uint8_t* end = content.planes[0].data;
  for (const TensorSpec& spec : outputs->tensors) {
    uint8_t* data = content.planes[0].data + spec.offset;
    if (is_host_readable(memory_)) {
      std::fill(end, data, 0);
    } else if (end != data) {
      gaps_.emplace_back(end, data);
    }
    outputs_.push_back(data);
    end = data + tensor::byte_size(spec);
  }
  return tensor::make_tensor_frame(from, content, outputs);
}

}  // namespace framelane::infer
