#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace framelane {

/// Numbers from 0 and rising ranges of them, such as `1,3,5-9`.
class NumberList {
 public:
  /// For error messages.
  static constexpr std::string_view kExpected = "numbers and rising ranges, such as 1,3,5-9";

  /// Commas or semicolons separate the items. Nothing if one is malformed.
  static std::optional<NumberList> parse(std::string_view text);
  static NumberList everything();

  bool empty() const { return ranges_.empty(); }
  bool contains(int64_t number) const;
  /// The first as written. The list must not be empty.
  int64_t front() const { return ranges_.front()[0]; }
  /// Lengthens the last range where it can.
  void append(int64_t number);
  void append(const NumberList& other);
  std::string to_string() const;

 private:
  std::vector<std::array<int64_t, 2>> ranges_;
};

}  // namespace framelane
