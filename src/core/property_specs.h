// Short forms for the commonest declarations of a property.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "framelane/properties.h"

namespace framelane {

inline PropertySpec flag_property(std::string name, bool usual, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Bool,
          .default_value = usual,
          .help = std::move(help)};
}

inline PropertySpec integer_property(std::string name, int64_t usual, double min, double max,
                                     std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .default_value = usual,
          .min = min,
          .max = max,
          .help = std::move(help)};
}

/// One with no default, which its module works out or does without.
inline PropertySpec derived_property(std::string name, PropertyType type, std::string help,
                                     std::optional<double> min = {},
                                     std::optional<double> max = {}) {
  return {.name = std::move(name),
          .type = type,
          .key_class = KeyClass::Derived,
          .min = min,
          .max = max,
          .help = std::move(help)};
}

/// `spec`, as one that may change between frames.
inline PropertySpec live(PropertySpec spec) {
  spec.key_class = KeyClass::Runtime;
  return spec;
}

}  // namespace framelane
