#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace framelane::unpaper {

/// A file name with one printf conversion for a whole number, such as `page%03d.pbm`.
class NamePattern {
 public:
  /// Nothing unless `name` has exactly one such conversion, and no other `%` than `%%`.
  static std::optional<NamePattern> parse(std::string_view name);

  std::string name_for(int64_t number) const;

 private:
  std::string before_;
  std::string conversion_;
  std::string after_;
};

}  // namespace framelane::unpaper
