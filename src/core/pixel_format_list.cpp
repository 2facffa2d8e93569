#include "core/pixel_format_list.h"

#include <fmt/core.h>

#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane {

PixelFormatSet parse_pixel_formats(std::string_view key, std::string_view list) {
  PixelFormatSet formats;
  for (const std::string_view name : split_list(list)) {
    const std::optional<PixelFormat> format = parse_pixel_format(name);
    if (!format) {
      throw Error("E203", fmt::format("{} has '{}', which is not a pixel format", key, name),
                  fmt::format("Choose from {}.", to_string(all_pixel_formats(), ", ")));
    }
    formats.insert(*format);
  }
  return formats;
}

}  // namespace framelane
