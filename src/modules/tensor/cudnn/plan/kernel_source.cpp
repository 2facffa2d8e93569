#include <fmt/format.h>

#include "embedded/heads.h"
#include "embedded/lanes.h"
#include "embedded/pass.h"
#include "embedded/pixel.h"
#include "modules/tensor/cudnn/plan/calls.h"

namespace framelane::cudnn {
namespace {

std::string to_source(const Taps& taps) {
  return fmt::format("{{{}, {}, {}}}", taps.count, taps.stride, taps.dilation);
}

std::string to_source(const Access& access) {
  return fmt::format("{{{}, {}, Spacing({})}}", access.is_float, access.is_listed,
                     static_cast<int>(access.spacing));
}

/// From Hopper on, a pass may start before the launch ahead of it ends, and waits here instead.
constexpr std::string_view kEntryTemplate = R"(
namespace framelane::cudnn {{
extern "C" __global__ void __launch_bounds__(kThreads, 4)
    {name}(const __grid_constant__ Arguments arguments) {{
  static_assert(sizeof(Arguments) == {size}, "the host lays the arguments out in another way");
  constexpr Style style{{{style}}};
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  if (thread >= arguments.threads) return;
  PassThread(style, arguments, blockIdx.y, thread).run<style.rows_read(), style.columns.count>();
}}
}}
)";

}  // namespace

std::string kernel_source(const Style& style) {
  std::string ops;
  std::string operands;
  for (int step = 0; step < style.step_count; ++step) {
    ops += fmt::format("Op({}), ", static_cast<int>(style.ops[step]));
    operands += to_source(style.operands[step]) + ", ";
  }
  const std::string fields = fmt::format(
      "Head({}), {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {{{}}}, {{{}}}",
      static_cast<int>(style.head), style.axes, style.lane_axis, style.strip, to_source(style.rows),
      to_source(style.columns), style.channels, style.clamps_input, to_source(style.input),
      to_source(style.output), style.step_count, ops, operands);
  return fmt::format("{}{}{}{}", embedded::pixel, embedded::lanes, embedded::pass,
                     embedded::heads) +
         fmt::format(kEntryTemplate, fmt::arg("name", kKernelName),
                     fmt::arg("size", sizeof(Arguments)), fmt::arg("style", fields));
}

}  // namespace framelane::cudnn
