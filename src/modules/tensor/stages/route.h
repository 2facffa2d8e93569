// What a run of tensor stages makes of a frame's tensors. The plan and the steps share it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "framelane/schema.h"
#include "modules/tensor/kernel/tensor_pass.h"
#include "modules/tensor/parts/frames.h"

namespace framelane::tensor {

inline constexpr const char* kFusionGroup = "tensor";

enum class StageKind { Quantize, Dequantize, Tessellate, Detessellate, Slice };

std::string_view to_string(StageKind kind);

struct Stage {
  StageKind kind;
  Properties properties;
};

/// The stages that a step carries out after its own module's.
std::vector<Stage> followers_of(const StepSetup& setup);

/// Every element of `output` comes from one of `input`, so any run of stages is one pass.
struct Pass {
  explicit Pass(const TensorSpec& tensor) : input(tensor), output(tensor) {}

  /// Changes the output's type. The quantisation counts only for integers.
  void recode(ElementType element, const std::optional<Quantisation>& quantisation,
              kernel::Rounding rounding = kernel::Rounding::NearestEven);
  /// Makes the output channels-last, and tiled.
  void tile(const Tiling& tiling);
  /// For the contents of the two frames.
  kernel::PassHeader header(uint8_t* from, uint8_t* to) const;

  TensorSpec input;
  TensorSpec output;
  kernel::Origin origin;
  std::vector<kernel::Recoding> recodings;
  int gap = 0;  ///< Bytes from the end of the output before this one.
};

struct Route {
  std::vector<Pass> passes;
  std::shared_ptr<const TensorSet> outputs;
  TensorFormat format;  ///< Of the output's content.

  /// Whether the frames that arrive as `inputs` can pass untouched.
  bool keeps(const TensorSet& inputs) const;
};

/// Whether they are floats that say how to quantise them. A scale of 1 says nothing.
bool brings_scale(const TensorSpec& spec);
/// Whether they are a run of bytes that says nothing of what it holds.
bool is_plain_bytes(std::span<const TensorSpec> tensors);
/// Whether the `input_` keys give shapes.
bool describes_shapes(const Properties& properties);
/// The tensors that a stage's `input_` keys say a run of bytes holds. Without shapes, that is one
/// flat tensor of `size` bytes. Throws Error if they need more than `size`.
std::vector<TensorSpec> described_inputs(const Stage& stage, size_t size);

/// Takes the passes on through `stages`. Throws Error if one of them cannot apply.
Route finish_route(std::vector<Pass> passes, std::span<const Stage> stages);
/// The same from the tensors that arrive, which the first stage describes if they are plain bytes.
Route plan_route(std::vector<TensorSpec> arriving, std::span<const Stage> stages);

}  // namespace framelane::tensor
