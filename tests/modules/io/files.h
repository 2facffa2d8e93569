#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "framelane/diagnostic.h"

namespace framelane::testing {

/// Makes the file's folders too.
inline void write_file(const std::filesystem::path& path, const std::string& content = "x") {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
}

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The code of the Error that `action` throws; empty if it throws none.
template <class Action>
std::string error_code_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostic().code;
  }
  return {};
}

}  // namespace framelane::testing
