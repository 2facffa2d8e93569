#include "compat/unpaper/name_pattern.h"

#include <fmt/printf.h>

#include <algorithm>

namespace framelane::unpaper {
namespace {

/// Of a width or a precision. No file system takes a longer name than that gives.
constexpr size_t kMostDigits = 3;

/// The length of the conversion at the start of `text`, or zero if it is not for a whole number.
size_t conversion_length(std::string_view text) {
  size_t end = 1;
  const auto skip = [&](std::string_view letters, size_t most) {
    end = std::min({text.find_first_not_of(letters, end), end + most, text.size()});
  };
  skip("-+ #0", text.size());
  skip("0123456789", kMostDigits);
  skip(".", 1);
  if (text[end - 1] == '.') skip("0123456789", kMostDigits);
  skip("l", 2);
  const size_t type = end;
  skip("diuoxX", 1);
  return end > type ? end : 0;
}

}  // namespace

std::optional<NamePattern> NamePattern::parse(std::string_view name) {
  NamePattern pattern;
  while (!name.empty()) {
    if (name.front() != '%' || name.starts_with("%%")) {
      (pattern.conversion_.empty() ? pattern.before_ : pattern.after_) += name.front();
      name.remove_prefix(name.front() == '%' ? 2 : 1);
      continue;
    }
    const size_t length = conversion_length(name);
    if (length == 0 || !pattern.conversion_.empty()) return std::nullopt;
    pattern.conversion_ = name.substr(0, length);
    // fmt reads a repeated zero flag as a number, and throws if that is long.
    while (pattern.conversion_.starts_with("%00")) pattern.conversion_.erase(1, 1);
    name.remove_prefix(length);
  }
  if (pattern.conversion_.empty()) return std::nullopt;
  return pattern;
}

std::string NamePattern::name_for(int64_t number) const {
  return before_ + fmt::sprintf(conversion_, number) + after_;
}

}  // namespace framelane::unpaper
