#include "modules/tensor/cudnn/plan/view.h"

namespace framelane::cudnn {

View View::transposed(const Shape& order) const {
  View result{buffer, offset};
  for (const int64_t axis : order) {
    result.shape.push_back(shape.at(axis));
    result.strides.push_back(strides.at(axis));
  }
  return result;
}

View View::sliced(int axis, int64_t start, int64_t count, int64_t step) const {
  View result = *this;
  result.offset += start * strides.at(axis);
  result.shape[axis] = count;
  if (count > 1) result.strides[axis] *= step;
  return result;
}

View View::broadcast(const Shape& to) const {
  View result{buffer, offset, to, Shape(to.size(), 0)};
  for (int axis = 0; axis < rank(); ++axis) {
    const size_t there = to.size() - rank() + axis;
    if (shape[axis] == to.at(there)) result.strides[there] = strides[axis];
  }
  return result;
}

std::optional<View> View::reshaped(const Shape& to) const {
  if (to == shape) return *this;
  View result{buffer, offset, to, Shape(to.size(), 0)};
  // From the innermost axis out, each new axis is cut from a run of evenly spaced elements.
  int next = rank() - 1;
  int64_t run = 1;
  int64_t stride = 0;
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    if (to[axis] == 1) continue;
    for (; run % to[axis] != 0; --next) {
      if (shape.at(next) == 1) continue;
      if (run == 1) stride = strides[next];
      if (strides[next] != stride * run) return std::nullopt;
      run *= shape[next];
    }
    result.strides[axis] = stride;
    stride *= to[axis];
    run /= to[axis];
  }
  return result;
}

}  // namespace framelane::cudnn
