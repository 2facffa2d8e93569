// Short ways to declare keys.
#pragma once

#include <utility>

#include "compat/sima/key.h"
#include "core/text.h"

namespace framelane::sima {

using Keys = std::vector<Key>;
using Names = std::vector<std::string>;

inline constexpr double kLargestExtent = 1 << 24;
inline constexpr double kLargestInt = 2147483647;

inline Key number(std::string name, KeyClass key_class, PropertyType type, double min, double max,
                  std::string help) {
  return {.spec = {std::move(name), type, key_class, {}, min, max, {}, {}, std::move(help)}};
}

inline Key whole(std::string name, KeyClass key_class, double min, double max, std::string help) {
  return number(std::move(name), key_class, PropertyType::Int, min, max, std::move(help));
}

inline Key extent(std::string name, KeyClass key_class, std::string help) {
  return whole(std::move(name), key_class, 1, kLargestExtent, std::move(help));
}

inline Key choice(std::string name, KeyClass key_class, Names choices, std::string help) {
  return {.spec = {.name = std::move(name),
                   .type = PropertyType::Choice,
                   .key_class = key_class,
                   .choices = std::move(choices),
                   .help = std::move(help)}};
}

inline Key flag(std::string name, KeyClass key_class, std::string help) {
  return {.spec = {.name = std::move(name),
                   .type = PropertyType::Bool,
                   .key_class = key_class,
                   .help = std::move(help)}};
}

inline Key data_type(std::string name, KeyClass key_class, Names types, std::string help) {
  Key key = choice(std::move(name), key_class, std::move(types), std::move(help));
  for (const std::string& type : key.spec.choices) {
    key.spec.choice_aliases["evxx_" + lower_case(type)] = type;
  }
  key.spec.choice_aliases["bf16"] = "BFLOAT16";
  return key;
}

inline Key list(Key key) {
  key.is_list = true;
  return key;
}

inline Key also(Key key, Names aliases) {
  key.aliases = std::move(aliases);
  return key;
}

inline Key otherwise(Key key, Value default_value) {
  key.spec.default_value = std::move(default_value);
  return key;
}

inline Keys ignored(const Names& names) {
  Keys keys;
  for (const std::string& name : names)
    keys.push_back({.spec = {.name = name, .key_class = KeyClass::Debug}});
  return keys;
}

inline Keys joined(std::initializer_list<Keys> groups) {
  Keys keys;
  for (const Keys& group : groups) keys.insert(keys.end(), group.begin(), group.end());
  return keys;
}

}  // namespace framelane::sima
