// The pins and tags of modules that route frames, wherever those are.
#pragma once

#include <string>
#include <vector>

#include "framelane/schema.h"

namespace framelane::flow {

inline Pin any_input(std::string name = "input") {
  return {.name = std::move(name), .kinds = kAnyKind, .memory = PinMemory::Any};
}

/// For a module that deals out or reorders frames, which would ruin a video's packets.
inline Pin decoded_video_input(std::string name = "input") {
  Pin pin = any_input(std::move(name));
  pin.other_codecs = {std::string(kAnyImageCodec)};
  return pin;
}

inline Pin any_output(std::string name = "output") {
  return {.name = std::move(name), .memory = PinMemory::Any};
}

/// Such as `input_1`, for position 0.
inline std::string numbered_name(const std::string& stem, size_t position) {
  return stem + "_" + std::to_string(position + 1);
}

inline std::vector<Pin> numbered(const Pin& model, int64_t count) {
  std::vector<Pin> pins(count, model);
  for (size_t position = 0; position < pins.size(); ++position) {
    pins[position].name = numbered_name(model.name, position);
  }
  return pins;
}

inline constexpr int64_t kUsualPinCount = 2;

inline PropertySpec pin_count_property(std::string name, const std::string& side) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .default_value = kUsualPinCount,
          .min = 1,
          .max = 1024,
          .help = "How many " + side + " pins there are, named from " + side + "_1."};
}

inline std::vector<std::string> routing_tags(std::vector<std::string> functions) {
  functions.insert(functions.end(), {"backend:cpu", "media:any", "format:any"});
  return functions;
}

}  // namespace framelane::flow
