#pragma once

#include <string_view>

// The version of these headers. The build and the packages take theirs from here.
#define FRAMELANE_VERSION_MAJOR 0
#define FRAMELANE_VERSION_MINOR 1
#define FRAMELANE_VERSION_PATCH 0

/// A number that rises with the version: `#if FRAMELANE_VERSION >= FRAMELANE_VERSION_OF(0, 1, 0)`.
#define FRAMELANE_VERSION_OF(major, minor, patch) (1000000 * (major) + 1000 * (minor) + (patch))
#define FRAMELANE_VERSION \
  FRAMELANE_VERSION_OF(FRAMELANE_VERSION_MAJOR, FRAMELANE_VERSION_MINOR, FRAMELANE_VERSION_PATCH)

namespace framelane {

/// The version of the library that is running, such as `0.1.0`.
std::string_view version();
/// The same, in the form of FRAMELANE_VERSION.
int version_number();

}  // namespace framelane
