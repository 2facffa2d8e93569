#pragma once

#include <string>
#include <vector>

#include "compat/unpaper/options.h"
#include "core/text.h"

namespace framelane::unpaper {

/// Parses a command line whose words have spaces between them.
inline Options parse_line(std::string_view line) {
  const std::vector<std::string_view> words = split_list(line, " ");
  return parse_command_line(std::vector<std::string>(words.begin(), words.end()));
}

}  // namespace framelane::unpaper
