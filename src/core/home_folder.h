#pragma once

#include <cstdlib>
#include <string>

namespace framelane {

/// `path` with the home folder in place of a leading `~/`, which no shell expands in a pipeline.
inline std::string expand_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

}  // namespace framelane
