#include "shard_text.h"

#include <fmt/core.h>

#include <optional>
#include <stdexcept>

#include "core/number_text.h"
#include "core/passwords.h"

namespace framelane::cli {

Shard parse_shard(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<uint32_t> index = to_number<uint32_t>(text.substr(0, slash));
  const std::optional<uint32_t> count = to_number<uint32_t>(text.substr(slash + 1));
  if (slash == std::string_view::npos || !index || count.value_or(0) == 0) {
    throw std::invalid_argument(
        fmt::format("got '{}'; expected I/N, as in 0/8", safe_to_quote(text)));
  }
  if (*index >= *count) {
    throw std::invalid_argument(
        fmt::format("got {}, but shards count from 0: the last of {} is {}/{}", text, *count,
                    *count - 1, *count));
  }
  return {*index, *count};
}

}  // namespace framelane::cli
