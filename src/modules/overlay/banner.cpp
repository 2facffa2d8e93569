#include "modules/overlay/banner.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "modules/vision/draw/rasteriser.h"
#include "modules/vision/draw/style.h"

namespace framelane::overlay {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines(1);
  for (const char letter : text) {
    if (letter == '\n') {
      lines.emplace_back();
    } else if (letter != '\r') {
      lines.back() += letter;
    }
  }
  return lines;
}

int font_size_for(const ImageFormat& format) {
  const double mean_side = std::sqrt(static_cast<double>(format.width) * format.height);
  return static_cast<int>(std::clamp<double>(mean_side / 30, 12, draw::kLargestFont));
}

void fill(const ImageView& banner, const ops::Color& color) {
  const draw::Ink ink = draw::ink_of(color, banner.format);
  const std::array<uint8_t, 4> pixel{
      static_cast<uint8_t>(ink.level[0]), static_cast<uint8_t>(ink.level[1]),
      static_cast<uint8_t>(ink.level[2]), static_cast<uint8_t>(std::lround(color[3] * 255))};
  for (int y = 0; y < banner.format.height; ++y) {
    uint8_t* row = banner.planes[0].row(y);
    for (int x = 0; x < banner.format.width; ++x) std::memcpy(row + 4 * x, pixel.data(), 4);
  }
}

}  // namespace

Payload render_banner(const std::string& text, const BannerStyle& style, const ImageFormat& format,
                      draw::Typesetter& typesetter) {
  const std::vector<std::string> lines = lines_of(text);
  const int size = style.font_size > 0 ? style.font_size : font_size_for(format);
  typesetter.set_names(lines, SIZE_MAX);
  const draw::Atlas atlas = typesetter.has_font() ? typesetter.set(size) : draw::Atlas{};
  const draw::Lettering lettering = atlas.at(atlas.bytes.data());
  std::span<const draw::Phrase> phrases(lettering.phrases, lettering.phrase_count);
  if (!phrases.empty()) phrases = phrases.last(lines.size());

  int widest = 0;
  for (const draw::Phrase& phrase : phrases) widest = std::max(widest, phrase.width);
  const int leading = (size * 6 + 4) / 5;
  const int width = style.spans_width ? format.width : widest + 2 * style.padding;
  const int height = static_cast<int>(lines.size()) * leading + 2 * style.padding;
  Payload banner = Payload::allocate(ImageFormat{.pixels = PixelFormat::Rgba,
                                                 .width = std::clamp(width, 1, format.width),
                                                 .height = std::min(height, format.height),
                                                 .transfer = format.transfer},
                                     host_pool());
  const ImageView view = banner.image();
  fill(view, style.background);

  const draw::Canvas canvas = draw::canvas_of(view);
  const draw::Ink ink = draw::ink_of(style.color, view.format);
  int baseline = style.padding + (size * 15 + 8) / 16;
  for (const draw::Phrase& phrase : phrases) {
    const int pen =
        style.padding + place(style.alignment, canvas.width - 2 * style.padding, phrase.width, 0);
    for (const draw::Sprite& sprite :
         std::span(lettering.sprites + phrase.first_sprite, phrase.sprite_count)) {
      paint(make_sprite(sprite, pen, baseline, ink), lettering.masks, canvas);
    }
    baseline += leading;
  }
  return banner;
}

}  // namespace framelane::overlay
