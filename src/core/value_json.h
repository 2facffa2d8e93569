#pragma once

#include <type_traits>
#include <variant>

#include "framelane/properties.h"

namespace framelane {

/// Null for a value that is not set. `Json` is a parameter to keep that library out of headers.
template <class Json>
Json value_to_json(const Value& value) {
  const auto convert = []<class T>(const T& held) {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return Json();
    } else {
      return Json(held);
    }
  };
  return std::visit(convert, value);
}

}  // namespace framelane
