#include "framelane/properties.h"

#include <fmt/format.h>

#include <cmath>

#include "core/number_text.h"
#include "core/passwords.h"
#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane {
namespace {

std::optional<double> as_number(const Value& value) {
  std::optional<double> number;
  if (const auto* whole = std::get_if<int64_t>(&value)) number = static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) number = *real;
  if (const auto* text = std::get_if<std::string>(&value))
    number = to_signed<double>(trimmed(*text));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<int64_t> as_integer(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (const auto whole = to_signed<int64_t>(trimmed(*text))) return whole;
  }
  const auto number = as_number(value);
  if (!number || *number != std::floor(*number) || std::abs(*number) > 9e18) return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::optional<bool> as_flag(const Value& value) {
  const std::string text = lower_case(trimmed(to_string(value)));
  if (text == "true" || text == "yes" || text == "on" || text == "1") return true;
  if (text == "false" || text == "no" || text == "off" || text == "0") return false;
  return std::nullopt;
}

std::optional<std::vector<double>> as_numbers(const Value& value) {
  if (const auto* numbers = std::get_if<std::vector<double>>(&value)) return *numbers;
  const std::string text = to_string(value);
  std::vector<double> numbers;
  for (const std::string_view part : split_list(text, ",; []")) {
    const auto number = as_number(std::string(part));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::string quoted(const Value& value) {
  constexpr size_t kLongestQuote = 80;
  const std::string text = safe_to_quote(to_string(value));
  return fmt::format("'{}{}'", text.substr(0, kLongestQuote),
                     text.size() > kLongestQuote ? "..." : "");
}

template <class T>
T expect(std::optional<T> converted, const PropertySpec& spec, const Value& given,
         std::string_view expected) {
  if (converted) return *std::move(converted);
  throw Error("E201", fmt::format("'{}' is {}; expected {}", spec.name, quoted(given), expected),
              fmt::format("set '{}' to {}", spec.name, expected));
}

void check_range(const PropertySpec& spec, double number) {
  if (number >= spec.min.value_or(number) && number <= spec.max.value_or(number)) return;
  const std::string range = spec.min && spec.max ? fmt::format("{} to {}", *spec.min, *spec.max)
                            : spec.min           ? fmt::format("at least {}", *spec.min)
                                                 : fmt::format("at most {}", *spec.max);
  throw Error("E202", fmt::format("'{}' is {}; expected {}", spec.name, number, range),
              fmt::format("give '{}' a value of {}", spec.name, range));
}

std::string as_choice(const PropertySpec& spec, const Value& given) {
  const std::string wanted = lower_case(trimmed(to_string(given)));
  for (const std::string& choice : spec.choices) {
    if (lower_case(choice) == wanted) return choice;
  }
  if (const auto alias = spec.choice_aliases.find(wanted); alias != spec.choice_aliases.end()) {
    return alias->second;
  }
  const std::string nearest = nearest_name(wanted, spec.choices);
  throw Error("E203",
              fmt::format("'{}' is {}; expected one of {}", spec.name, quoted(given),
                          fmt::join(spec.choices, ", ")),
              nearest.empty() ? "use one of those" : fmt::format("did you mean '{}'?", nearest));
}

struct ValueText {
  std::string operator()(std::monostate /*unset*/) const { return {}; }
  std::string operator()(const std::vector<double>& numbers) const {
    return fmt::format("{}", fmt::join(numbers, ","));
  }
  std::string operator()(const auto& scalar) const { return fmt::format("{}", scalar); }
};

}  // namespace

std::string to_string(const Value& value) { return std::visit(ValueText{}, value); }

std::string_view to_string(PropertyType type) {
  constexpr std::string_view kNames[] = {"bool", "int", "float", "string", "enum", "numbers"};
  return kNames[static_cast<size_t>(type)];
}

std::string_view to_string(KeyClass key_class) {
  constexpr std::string_view kNames[] = {"required", "defaultable", "derived", "runtime", "debug"};
  return kNames[static_cast<size_t>(key_class)];
}

Value PropertySpec::coerce(const Value& given) const {
  switch (type) {
    case PropertyType::Bool:
      return expect(as_flag(given), *this, given, "true or false");
    case PropertyType::Int: {
      const int64_t whole = expect(as_integer(given), *this, given, "a whole number");
      check_range(*this, static_cast<double>(whole));
      return whole;
    }
    case PropertyType::Float: {
      const double number = expect(as_number(given), *this, given, "a number such as 1.5");
      check_range(*this, number);
      return number;
    }
    case PropertyType::Numbers: {
      auto numbers = expect(as_numbers(given), *this, given, "numbers such as 1,0,2.5");
      for (const double number : numbers) check_range(*this, number);
      return numbers;
    }
    case PropertyType::Choice:
      return as_choice(*this, given);
    case PropertyType::String:
      break;
  }
  std::string text = to_string(given);
  if (text.find('\0') != std::string::npos) {
    throw Error("E201", fmt::format("'{}' holds a NUL character", name), "remove it");
  }
  return text;
}

void Properties::set(std::string name, Value value) {
  if (std::holds_alternative<std::monostate>(value)) {
    values_.erase(name);
  } else {
    values_.insert_or_assign(std::move(name), std::move(value));
  }
}

bool Properties::has(std::string_view name) const { return values_.contains(name); }

template <class T>
const T& Properties::get(std::string_view name) const {
  const auto found = values_.find(name);
  const T* value = found != values_.end() ? std::get_if<T>(&found->second) : nullptr;
  if (value == nullptr) {
    throw std::logic_error(fmt::format("property '{}' is unset or of another type", name));
  }
  return *value;
}

bool Properties::flag(std::string_view name) const { return get<bool>(name); }
int64_t Properties::integer(std::string_view name) const { return get<int64_t>(name); }
double Properties::number(std::string_view name) const { return get<double>(name); }
const std::string& Properties::text(std::string_view name) const { return get<std::string>(name); }
const std::vector<double>& Properties::numbers(std::string_view name) const {
  return get<std::vector<double>>(name);
}

}  // namespace framelane
