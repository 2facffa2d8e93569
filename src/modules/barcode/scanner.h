#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "modules/barcode/geometry.h"

namespace framelane::barcode {

inline constexpr size_t kMostCodes = 255;

struct Code {
  std::string format;
  std::string text;  ///< UTF-8.
  std::string bytes;
  bool is_binary = false;
  Corners corners;
};

/// `formats` is a comma-separated list, or empty for all. Throws Error for an unknown one.
void check_formats(const std::string& formats);

/// The codes in a picture of any format, from top to bottom. Throws Error if it is too large.
std::vector<Code> scan(const ImageView& picture, const std::string& formats, bool thorough);

}  // namespace framelane::barcode
