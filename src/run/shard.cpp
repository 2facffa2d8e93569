#include "framelane/shard.h"

namespace framelane {

std::string Shard::fill_in(std::string_view path) const {
  constexpr std::string_view kPlaceholder = "{shard}";
  std::string filled;
  while (!path.empty()) {
    const bool is_placeholder = path.starts_with(kPlaceholder);
    const size_t length = is_placeholder ? kPlaceholder.size() : path.starts_with("{{") ? 2 : 1;
    filled += is_placeholder ? std::to_string(index) : std::string(path.substr(0, length));
    path.remove_prefix(length);
  }
  return filled;
}

}  // namespace framelane
