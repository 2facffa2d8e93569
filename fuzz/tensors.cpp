// The lists of shapes, types, scales and tiles that tensor stages take.

#include <algorithm>

#include "fuzz/check.h"
#include "fuzz/linked_modules.h"
#include "modules/tensor/host_passes.h"
#include "modules/tensor/stages/cpu_blocks.h"

namespace framelane::fuzz {
namespace {

using tensor::StageKind;

constexpr int64_t kInputBytes = 4096;
constexpr size_t kLargestResult = 1 << 16;

/// A module's name, and then its properties with spaces between.
std::optional<tensor::Stage> stage_in(std::string_view line) {
  using enum StageKind;
  const std::string_view name = take_field(line, " ");
  for (const StageKind kind : {Quantize, Dequantize, Tessellate, Detessellate, Slice}) {
    if (to_string(kind) != name) continue;
    const ModuleSchema& schema = linked_module(name);
    const std::optional<Properties> properties = properties_in(line, " ", schema);
    if (!properties) break;
    Pins pins = schema.pins;
    schema.configure(*properties, pins);
    return tensor::Stage{kind, *properties};
  }
  return std::nullopt;
}

/// A line for each stage of a run, which gets plain bytes.
bool check_tensor_stages(std::string_view text) {
  std::vector<tensor::Stage> stages;
  do {
    std::optional<tensor::Stage> stage = stage_in(take_field(text));
    if (!stage) return false;
    stages.push_back(*std::move(stage));
  } while (!text.empty());
  const tensor::Route route =
      plan_route({{.element = ElementType::U8, .shape = {kInputBytes}}}, stages);
  const size_t size = packed_bytes(route.format);
  require(size <= tensor::kMostBytes, "a size is within the limit");
  if (size > kLargestResult) return true;

  std::vector<uint8_t> input(kInputBytes);
  std::ranges::generate(input, [state = 1U]() mutable { return (state *= 69069) >> 24; });
  // Their first bytes differ, so one that either leaves out shows.
  std::vector<uint8_t> by_loops(size, 1);
  std::vector<uint8_t> by_kernel(size, 2);
  for (const tensor::Pass& pass : route.passes) run_on_cpu(pass, input.data(), by_loops.data());
  run_kernel_on_host(route, input.data(), by_kernel.data());
  require(by_kernel == by_loops, "the GPU's kernel gives the CPU's bytes");
  return true;
}

const CheckTable kTensorChecks{{"tensor-stages", check_tensor_stages}};

}  // namespace
}  // namespace framelane::fuzz
