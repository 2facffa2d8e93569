#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace framelane {

/// A set of values of an enumeration whose values lie below 64.
template <class Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(std::initializer_list<Enum> values) {
    for (const Enum value : values) insert(value);
  }

  constexpr void insert(Enum value) { bits_ |= bit(value); }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool contains(Enum value) const { return (bits_ & bit(value)) != 0; }
  constexpr bool contains_all(EnumSet other) const { return (other.bits_ & ~bits_) == 0; }
  constexpr EnumSet operator|(EnumSet other) const { return from_bits(bits_ | other.bits_); }
  constexpr EnumSet operator&(EnumSet other) const { return from_bits(bits_ & other.bits_); }
  constexpr bool operator==(const EnumSet&) const = default;

  std::vector<Enum> values() const {
    std::vector<Enum> members;
    for (int value = 0; value < 64; ++value) {
      if (contains(static_cast<Enum>(value))) members.push_back(static_cast<Enum>(value));
    }
    return members;
  }

 private:
  static constexpr uint64_t bit(Enum value) { return uint64_t{1} << static_cast<int>(value); }
  static constexpr EnumSet from_bits(uint64_t bits) {
    EnumSet set;
    set.bits_ = bits;
    return set;
  }

  uint64_t bits_ = 0;
};

}  // namespace framelane
