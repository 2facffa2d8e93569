#pragma once

#include <string_view>
#include <utility>

#include "framelane/pixel_format.h"

namespace framelane {

/// Other names for pixel formats, in lower case.
inline constexpr std::pair<std::string_view, PixelFormat> kPixelFormatAliases[] = {
    {"grey", PixelFormat::Gray},      {"gray8", PixelFormat::Gray},
    {"mono", PixelFormat::Gray},      {"grey16", PixelFormat::Gray16},
    {"rgb24", PixelFormat::Rgb},      {"bgr24", PixelFormat::Bgr},
    {"i420", PixelFormat::Yuv420p},   {"yuv420", PixelFormat::Yuv420p},
    {"yuv444", PixelFormat::Yuv444p}, {"p010le", PixelFormat::P010},
    {"yuy2", PixelFormat::Yuyv},      {"yuyv422", PixelFormat::Yuyv},
    {"uyvy422", PixelFormat::Uyvy},   {"yuv420p10le", PixelFormat::Yuv420p10},
    {"i010", PixelFormat::Yuv420p10}, {"yuv422", PixelFormat::Yuv422p},
    {"i422", PixelFormat::Yuv422p},   {"gray16le", PixelFormat::Gray16},
    {"rgb48le", PixelFormat::Rgb48},  {"rgba64le", PixelFormat::Rgba64},
};

}  // namespace framelane
