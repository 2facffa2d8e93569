#pragma once

#include <string>

#include "framelane/frame.h"
#include "modules/image/ops/color.h"
#include "modules/overlay/anchor.h"
#include "modules/vision/draw/atlas.h"

namespace framelane::overlay {

inline constexpr size_t kMostTextBytes = 4096;

struct BannerStyle {
  Anchor::Side alignment = Anchor::Side::Start;
  int font_size = 0;  ///< Of an em, in pixels. Zero grows with the picture.
  int padding = 0;
  ops::Color color{};
  ops::Color background{};
  bool spans_width = false;  ///< Of the picture. Otherwise it is as wide as its text.
};

/// Lines of UTF-8 on their background, as an RGBA picture to lay over those of `format`, which it
/// is no larger than. Throws Error.
Payload render_banner(const std::string& text, const BannerStyle& style, const ImageFormat& format,
                      draw::Typesetter& typesetter);

}  // namespace framelane::overlay
