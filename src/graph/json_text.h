#pragma once

#include <string>

namespace framelane {

/// `text` with spaces in place of comments and trailing commas, so that offsets stay the same.
std::string to_strict_json(std::string text);

}  // namespace framelane
