// Short forms for the commonest declarations of a property.
#pragma once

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

}  // namespace framelane
