#include "modules/tensor/cudnn/plan/calls.h"

#include <algorithm>
#include <bit>

namespace framelane::cudnn {
namespace {

int64_t groups_of(int64_t extent, int64_t size) { return (extent + size - 1) / size; }

Divisor divisor_of(int64_t number) {
  const auto value = static_cast<uint64_t>(number);
  const unsigned shift = std::bit_width(value - 1);
  const uint64_t multiplier = (((uint64_t{1} << shift) - value) << 32) / value + 1;
  return {static_cast<unsigned>(value), static_cast<unsigned>(multiplier), shift};
}

/// Puts the output's innermost axis first, and merges axes that follow each other in every view.
void merge_axes(const View& output, const std::vector<View*>& views) {
  Shape order;
  for (int axis = 0; axis < output.rank(); ++axis) {
    if (output.shape[axis] > 1) order.push_back(axis);
  }
  std::ranges::sort(order, {}, [&](int64_t axis) { return output.strides[axis]; });
  for (View* view : views) {
    *view = order.empty() ? View{view->buffer, view->offset, {1}, {0}} : view->transposed(order);
  }
  for (int axis = output.rank() - 1; axis > 0; --axis) {
    const auto follows = [&](const View* view) {
      return view->strides[axis] == view->strides[axis - 1] * view->shape[axis - 1];
    };
    if (!std::ranges::all_of(views, follows)) continue;
    for (View* view : views) {
      view->shape[axis - 1] *= view->shape[axis];
      view->shape.erase(view->shape.begin() + axis);
      view->strides.erase(view->strides.begin() + axis);
    }
  }
}

class PassMaker {
 public:
  PassMaker(const Program& program, Launch launch, const Memory& memory)
      : program_(program), memory_(memory), launch_(std::move(launch)) {}

  PassCall make(int frames, int64_t enough_threads) {
    style_.head = launch_.head;
    Run summed;
    if (launch_.head == Head::LogSumExp) summed = run_along(launch_.input, launch_.axis);
    arrange_axes();
    describe_head();
    if (launch_.head == Head::Depthwise) choose_strip(frames, enough_threads);
    arguments_.threads = static_cast<unsigned>(count_threads());

    if (launch_.head == Head::LogSumExp) arguments_.depth = static_cast<int>(summed.count);
    const Run read = launch_.head == Head::LogSumExp ? summed : lanes_of(launch_.input);
    bind(launch_.input, read, style_.input, arguments_.input);
    bind(launch_.output, lanes_of(launch_.output), style_.output, arguments_.output);
    if (lanes_of(launch_.output).count % kLanes != 0) style_.output.spacing = Spacing::Spread;
    for (const Step& step : launch_.steps) {
      const int at = style_.step_count++;
      style_.ops[at] = step.op;
      arguments_.a[at] = step.a;
      arguments_.b[at] = step.b;
      if (step.operand) {
        bind(*step.operand, lanes_of(*step.operand), style_.operands[at], arguments_.operands[at]);
      }
    }
    return {style_, arguments_};
  }

 private:
  struct Run {
    int64_t count = 1;
    int64_t stride = 0;
    int axis = -1;  ///< Among the kernel's.
  };

  static Run run_along(const View& view, int axis) {
    return {view.shape[axis], view.strides[axis]};
  }

  Run lanes_of(const View& view) const {
    const int axis = style_.lane_axis;
    return axis < 0 ? Run{} : Run{view.shape[axis], view.strides[axis], axis};
  }

  bool is_packed(const View& view, const Run& lanes) const {
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (axis != lanes.axis && view.shape[axis] > 1 && view.strides[axis] % kLanes != 0)
        return false;
    }
    // Only our own buffers are sure to hold the rest of a last group.
    const Home home = program_.storage(view).home;
    return lanes.stride == 1 && view.offset % kLanes == 0 &&
           (lanes.count % kLanes == 0 || home == Home::Arena || home == Home::Constants);
  }

  void arrange_axes() {
    std::vector<View*> views{&launch_.input, &launch_.output};
    for (Step& step : launch_.steps) {
      if (step.operand) views.push_back(&*step.operand);
    }
    if (launch_.head >= Head::Depthwise) {
      for (View* view : views) *view = view->transposed({1, 3, 2, 0});
      style_.axes = launch_.output.shape[kPicture] > 1 ? 4 : 3;
      return;
    }
    merge_axes(launch_.output, views);
    style_.axes = launch_.output.rank();
    style_.lane_axis = launch_.head == Head::LogSumExp ? -1 : 0;
    // In a transposition, threads read whole groups, and neighbouring threads write neighbours.
    for (int axis = 1; axis < style_.axes && launch_.head == Head::Read; ++axis) {
      const View& input = launch_.input;
      if (is_packed(input, {input.shape[axis], input.strides[axis], axis})) style_.lane_axis = axis;
    }
  }

  void describe_head() {
    arguments_.rows = launch_.rows;
    arguments_.columns = launch_.columns;
    if (launch_.weights) arguments_.weights.base = memory_.address(program_, *launch_.weights);
    if (launch_.head == Head::Depthwise || launch_.head == Head::Patches) {
      style_.rows = launch_.rows.taps;
      style_.columns = launch_.columns.taps;
    }
    if (launch_.head == Head::Patches) style_.channels = static_cast<int>(launch_.input.shape[0]);
    if (launch_.head == Head::Depthwise)
      arguments_.depth = static_cast<int>(launch_.weights->shape[1]);
    if (const std::optional<Step>& limits = launch_.input_clamp) {
      style_.clamps_input = true;
      arguments_.input_low = pair_of(narrow(limits->a), narrow(limits->a));
      arguments_.input_high = pair_of(narrow(limits->b), narrow(limits->b));
    }
  }

  void choose_strip(int frames, int64_t enough_threads) {
    const Taps& rows = style_.rows;
    if (rows.dilation > 1 || rows.stride >= rows.count || rows.count > 5) return;
    style_.strip = rows.stride == 1 && rows.count <= 3 ? kMaxStrip : 2;
    while (style_.strip > 1 && count_threads() * frames < enough_threads) style_.strip /= 2;
  }

  int64_t count_threads() {
    int64_t threads = 1;
    for (int axis = 0; axis < style_.axes; ++axis) {
      const int64_t extent = launch_.output.shape[axis];
      const int each = axis == style_.lane_axis ? kLanes : axis == kRow ? style_.strip : 1;
      arguments_.extents[axis] = static_cast<int>(extent);
      arguments_.threads_along[axis] = divisor_of(groups_of(extent, each));
      threads *= groups_of(extent, each);
    }
    return threads;
  }

  void bind(const View& view, const Run& lanes, Access& access, Operand& operand) const {
    const Storage& storage = program_.storage(view);
    access.is_float = storage.is_float;
    access.is_listed = storage.home == Home::Input || storage.home == Home::Output;
    access.spacing = lanes.stride == 0        ? Spacing::Same
                     : is_packed(view, lanes) ? Spacing::Packed
                                              : Spacing::Spread;
    operand.lane_stride = static_cast<int>(lanes.stride);
    std::ranges::copy(view.strides, operand.strides);
    if (access.is_listed) {
      operand.base = reinterpret_cast<const void*>(storage.position);
      operand.offset = static_cast<int>(view.offset);
      operand.frame_stride =
          storage.home == Home::Input ? program_.input_count : program_.output_count;
    } else {
      operand.base = memory_.address(program_, view);
      operand.frame_stride = storage.home == Home::Arena ? static_cast<int>(storage.elements) : 0;
    }
  }

  const Program& program_;
  const Memory& memory_;
  Launch launch_;
  Style style_;
  Arguments arguments_;
};

ProductCall product_call(const Program& program, const Launch& launch, const Memory& memory,
                         int frames) {
  const auto matrix = [&](const View& view) {
    return Matrix{memory.address(program, view), program.pitch(view, launch.axis).value()};
  };
  ProductCall call{.depth = launch.input.shape[launch.axis],
                   .input = matrix(launch.input),
                   .output = matrix(launch.output)};
  const int64_t rows = onnx::element_count(launch.input.shape) / call.depth;
  if (launch.matrices > 0) {
    call.matrices = launch.matrices * frames;
    call.rows = rows / launch.matrices;
    call.columns = launch.output.shape[launch.axis];
    call.weights = matrix(*launch.weights);
  } else {
    call.rows = rows * frames;
    call.columns = launch.weights->shape[0];
    call.weights = {memory.address(program, *launch.weights), launch.weights->shape[1]};
  }
  if (launch.bias) call.bias = memory.address(program, *launch.bias);
  for (const Step& step : launch.steps) {
    if (step.operand) call.addend = matrix(*step.operand);
    call.relu = step.op == Op::Clamp;
  }
  return call;
}

}  // namespace

void* Memory::address(const Program& program, const View& view) const {
  const Storage& storage = program.storage(view);
  uint8_t* start = storage.home == Home::Arena ? arena + storage.position * capacity
                                               : const_cast<uint8_t*>(constants) + storage.position;
  return start + view.offset * (storage.is_float ? 4 : 2);
}

Arguments PassCall::arguments_for(const infer::BatchTable& table) const {
  Arguments result = arguments;
  const auto point = [](const Access& access, Operand& operand, const void* const* addresses) {
    if (access.is_listed) operand.base = addresses + reinterpret_cast<intptr_t>(operand.base);
  };
  point(style.input, result.input, table.inputs);
  point(style.output, result.output, table.outputs);
  for (int step = 0; step < style.step_count; ++step) {
    point(style.operands[step], result.operands[step], table.inputs);
  }
  return result;
}

Call make_call(const Program& program, const Launch& launch, const Memory& memory, int frames,
               int64_t enough_threads) {
  if (launch.kind == Kind::Pass)
    return PassMaker(program, launch, memory).make(frames, enough_threads);
  if (launch.kind == Kind::Product) return product_call(program, launch, memory, frames);
  return ConvolutionCall{.pictures = static_cast<int>(launch.input.shape[0] * frames),
                         .channels = static_cast<int>(launch.input.shape[1]),
                         .filters = static_cast<int>(launch.weights->shape[0]),
                         .height = static_cast<int>(launch.output.shape[2]),
                         .width = static_cast<int>(launch.output.shape[3]),
                         .rows = launch.rows,
                         .columns = launch.columns,
                         .input = memory.address(program, launch.input),
                         .weights = memory.address(program, *launch.weights),
                         .output = memory.address(program, launch.output)};
}

}  // namespace framelane::cudnn
