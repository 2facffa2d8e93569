#pragma once

#include <cstdint>
#include <string>

#include "framelane/properties.h"

namespace framelane::aprapipes {

inline constexpr const char* kPatternKey = "strFullFileNameWithPattern";

/// A path in whose file name a run of N `?` stands for a number of at least N digits. Everything
/// else in it is text.
class IndexPattern {
 public:
  /// Reads kPatternKey. Throws Error if it is empty.
  explicit IndexPattern(const Properties& properties);

  /// Empty, or ends in a slash.
  const std::string& folder() const { return folder_; }
  bool has_index() const { return name_.find('?') != std::string::npos; }
  std::string name_for(uint64_t index) const;
  std::string path_for(uint64_t index) const { return folder_ + name_for(index); }

 private:
  std::string folder_;
  std::string name_;
};

}  // namespace framelane::aprapipes
