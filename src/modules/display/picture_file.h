// What was drawn, as a PNG file. These throw Error.
#pragma once

#include <string>

#include "core/output_file.h"
#include "render/video_renderer.h"

namespace framelane::display {

void save_picture(const render::Screenshot& picture, const std::string& path,
                  const OverwritePolicy& policy);

/// Under the first of `stem-001.png`, `stem-002.png`, ... that is free, which it returns.
std::string save_under_new_name(const render::Screenshot& picture, const std::string& stem);

}  // namespace framelane::display
