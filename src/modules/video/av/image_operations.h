#pragma once

#include <map>
#include <string>

#include "framelane/diagnostic.h"
#include "framelane/image_chain.h"
#include "framelane/registry.h"

namespace framelane::video {

/// Throws FatalError if the image family is not installed.
inline const ModuleSchema& image_operation(const char* type) {
  const ModuleSchema* schema = Registry::shared().find(type);
  if (schema == nullptr) throw FatalError("E102", "this video's pictures need the image family");
  return *schema;
}

inline void append(ImageChain& chain, const char* type,
                   const std::map<std::string, Value>& values) {
  const ModuleSchema& schema = image_operation(type);
  Properties given;
  for (const auto& [name, value] : values) given.set(name, value);
  chain.append(type, schema, schema.complete(given));
}

}  // namespace framelane::video
