#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace framelane {

/// The number that all of `text` spells, whatever the locale, if `Number` can hold it. No space or
/// `+` is allowed; `inf` and `nan` are real numbers. An integer may have a `base`.
template <class Number, class... Base>
std::optional<Number> to_number(std::string_view text, Base... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, number, base...);
  return problem == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// As to_number, but not a negative one or `nan`.
template <class Number, class... Base>
std::optional<Number> to_non_negative(std::string_view text, Base... base) {
  const std::optional<Number> number = to_number<Number>(text, base...);
  return number && *number >= 0 ? number : std::nullopt;
}

/// As to_number, after any leading `+`.
template <class Number>
std::optional<Number> to_signed(std::string_view text) {
  return to_number<Number>(text.substr(text.starts_with('+') ? 1 : 0));
}

}  // namespace framelane
