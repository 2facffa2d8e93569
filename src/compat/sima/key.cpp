#include "compat/sima/key.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane::sima {
namespace {

double as_number(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  return std::get<double>(value);
}

}  // namespace

Value Key::coerce(std::span<const Value> items) const {
  if (items.empty() || items.size() > kMostTensors) {
    throw Error("E202",
                fmt::format("'{}' has {} values; expected 1 to {}", name(), items.size(),
                            is_list ? kMostTensors : 1),
                spec.help);
  }
  std::vector<Value> values;
  for (const Value& item : items) {
    if (spec.type == PropertyType::String && !std::holds_alternative<std::string>(item)) {
      throw Error("E201", fmt::format("'{}' is {}; expected text", name(), to_string(item)),
                  spec.help);
    }
    values.push_back(spec.coerce(item));
  }
  if (!is_list) {
    if (std::ranges::count(values, values[0]) == std::ssize(values)) return values[0];
    throw Error("E201", fmt::format("'{}' has different values; expected one", name()), spec.help);
  }
  if (spec.type == PropertyType::Choice) {
    std::string words;
    for (const Value& value : values) words += (words.empty() ? "" : ",") + to_string(value);
    return words;
  }
  std::vector<double> numbers(values.size());
  std::ranges::transform(values, numbers.begin(), as_number);
  return numbers;
}

Value Key::coerce_property(const Value& value) const {
  if (spec.type == PropertyType::String) return coerce({&value, 1});
  const std::string text = to_string(value);
  std::vector<Value> items;
  for (const std::string_view item : split_list(text)) items.emplace_back(std::string(item));
  return coerce(items);
}

PropertySpec Key::as_property() const {
  PropertySpec property = spec;
  property.key_class = KeyClass::Derived;
  property.default_value = {};
  property.help += " Overrules the config's key.";
  if (is_list) {
    const bool is_numeric = spec.type == PropertyType::Int || spec.type == PropertyType::Float;
    property.type = is_numeric ? PropertyType::Numbers : PropertyType::String;
    property.choices.clear();
  }
  return property;
}

}  // namespace framelane::sima
