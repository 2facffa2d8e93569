#pragma once

#include <string_view>

#include "framelane/pixel_format.h"

namespace framelane {

/// Reads comma-separated names, the value of the property `key`. Throws Error E203.
PixelFormatSet parse_pixel_formats(std::string_view key, std::string_view list);

}  // namespace framelane
