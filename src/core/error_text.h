#pragma once

#include <string>
#include <system_error>

namespace framelane {

/// What a value of `errno` means. Unlike strerror, it is safe on any thread.
inline std::string error_text(int error) { return std::generic_category().message(error); }

}  // namespace framelane
