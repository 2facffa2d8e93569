#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace framelane {

/// std::monostate is "not set".
using Value = std::variant<std::monostate, bool, int64_t, double, std::string, std::vector<double>>;

std::string to_string(const Value& value);

enum class PropertyType { Bool, Int, Float, String, Choice, Numbers };

/// What happens when a key is left out.
enum class KeyClass {
  Required,     ///< An error.
  Defaultable,  ///< The declared default.
  Derived,      ///< Worked out from the input or other keys; unset unless given.
  Runtime,      ///< The declared default; may also change between frames.
  Debug,        ///< The declared default; does not change results.
};

std::string_view to_string(PropertyType type);
std::string_view to_string(KeyClass key_class);

struct PropertySpec {
  std::string name;
  PropertyType type = PropertyType::String;
  KeyClass key_class = KeyClass::Defaultable;
  Value default_value;
  std::optional<double> min;
  std::optional<double> max;
  std::vector<std::string> choices;
  std::map<std::string, std::string> choice_aliases;  ///< Other spellings, in lower case.
  std::string help;

  /// `given` in this property's type. Text is parsed, `640.0` is an integer, and choices take any
  /// letter case. Throws Error E201 (type), E202 (range) or E203 (choice).
  Value coerce(const Value& given) const;
};

/// Checked values. Reading an unset key, or as the wrong type, throws std::logic_error.
class Properties {
 public:
  void set(std::string name, Value value);
  bool has(std::string_view name) const;

  bool flag(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  double number(std::string_view name) const;
  /// A String or a Choice.
  const std::string& text(std::string_view name) const;
  const std::vector<double>& numbers(std::string_view name) const;

  const std::map<std::string, Value, std::less<>>& values() const { return values_; }
  bool operator==(const Properties&) const = default;

 private:
  template <class T>
  const T& get(std::string_view name) const;

  std::map<std::string, Value, std::less<>> values_;
};

}  // namespace framelane
