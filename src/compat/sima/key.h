// The declaration of a stage config's keys, from which reading, the elements' properties and the
// truth map all follow.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "framelane/properties.h"

namespace framelane::sima {

/// The most values in one list, and so the most tensors of a stage.
inline constexpr size_t kMostTensors = 256;

struct Key {
  /// Of one value. The name is the key's path, in which `[*]` stands for each item of an array.
  /// Debug keys may hold anything.
  PropertySpec spec;
  bool is_list = false;
  std::vector<std::string> aliases;  ///< In the order of look-up, after the name.
  /// For a required key: when it is not needed after all.
  bool (*is_waived)(const Properties& values) = nullptr;

  const std::string& name() const { return spec.name; }
  bool is_ignored() const { return spec.key_class == KeyClass::Debug; }

  /// A list of numbers or flags becomes Numbers, and one of choices a text with commas. Any other
  /// key takes a list whose items are all the same. Throws Error E201 to E203.
  Value coerce(std::span<const Value> items) const;
  /// The same, for the value of the property that stands in for the key.
  Value coerce_property(const Value& value) const;
  /// That property, which is unset unless the user gives it.
  PropertySpec as_property() const;
};

}  // namespace framelane::sima
