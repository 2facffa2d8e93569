#pragma once

#include <algorithm>
#include <vector>

namespace framelane::scan {

/// The upper one, of an even number. `values` is not empty.
template <class T>
T median_of(std::vector<T> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace framelane::scan
