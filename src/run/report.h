#pragma once

#include <string>

namespace framelane::run {

/// `text` as a JSON string. Bytes that are not UTF-8 are replaced.
std::string json_quoted(const std::string& text);

}  // namespace framelane::run
