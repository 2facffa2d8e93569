#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace framelane {

/// One of `count` runs that share the inputs between them.
struct Shard {
  uint32_t index = 0;  ///< From 0.
  uint32_t count = 1;

  /// `path` with the index in place of each `{shard}`. A doubled brace opens no placeholder.
  std::string fill_in(std::string_view path) const;
};

}  // namespace framelane
