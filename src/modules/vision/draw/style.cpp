#include "modules/vision/draw/style.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/text.h"

namespace framelane::draw {
namespace {

/// Bright enough to stand out from a photograph, with neighbours far apart in hue.
constexpr uint32_t kPalette[Look::kSwatches] = {0x2EE59D, 0xFFB020, 0x38BDF8, 0xFF5C8A, 0xFDE047,
                                                0xA78BFA, 0xFF7A45, 0x22E3E3, 0xA3E635, 0xF07BF5,
                                                0x4F7BFF, 0xF04444, 0x1D6FB8, 0x9333EA, 0x16A34A,
                                                0xFF9EC4, 0xB4691F, 0x0E8C9E, 0x8A8F12, 0xD9168C};
constexpr short kRightSide = 1;
constexpr short kLeftSide = 2;

/// Points joined one to the next.
struct Chain {
  std::vector<short> points;
  short swatch = Limb::kOwnColour;
};

const std::vector<Chain>& chains_of(const Records& records) {
  static const std::vector<Chain> none;
  static const std::vector<Chain> coco = {{{5, 6, 12, 11, 5}},       {{0, 1, 3}, kLeftSide},
                                          {{0, 2, 4}, kRightSide},   {{5, 7, 9}, kLeftSide},
                                          {{6, 8, 10}, kRightSide},  {{11, 13, 15}, kLeftSide},
                                          {{12, 14, 16}, kRightSide}};
  // The outline, the lips' outer and inner edges, the eyes, the brows and the ridge of the nose.
  static const std::vector<Chain> face_mesh = {
      {{10,  338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397,
        365, 379, 378, 400, 377, 152, 148, 176, 149, 150, 136, 172, 58,
        132, 93,  234, 127, 162, 21,  54,  103, 67,  109, 10}},
      {{61,  146, 91,  181, 84, 17, 314, 405, 321, 375, 291,
        409, 270, 269, 267, 0,  37, 39,  40,  185, 61}},
      {{78,  95,  88,  178, 87, 14, 317, 402, 318, 324, 308,
        415, 310, 311, 312, 13, 82, 81,  80,  191, 78}},
      {{33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246, 33},
       kRightSide},
      {{263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466, 263},
       kLeftSide},
      {{70, 63, 105, 66, 107}, kRightSide},
      {{300, 293, 334, 296, 336}, kLeftSide},
      {{168, 6, 197, 195, 5, 4, 1}}};
  // The larger mesh adds the irises after the same points.
  if (records.is_mesh)
    return records.point_count == 468 || records.point_count == 478 ? face_mesh : none;
  return records.point_count == 17 ? coco : none;
}

ops::Color from_hexadecimal(uint32_t rgb) {
  return {(rgb >> 16) / 255.0, (rgb >> 8 & 0xFF) / 255.0, (rgb & 0xFF) / 255.0, 1};
}

Swatch swatch_of(const ops::Color& color, const ImageFormat& picture) {
  const bool is_light = 0.2126 * color[0] + 0.7152 * color[1] + 0.0722 * color[2] > 0.5;
  return {ink_of(color, picture),
          ink_of(from_hexadecimal(is_light ? 0x0B1220 : 0xFFFFFF), picture)};
}

/// The side of a square of the same area.
double mean_side(const ImageFormat& picture) {
  return std::sqrt(static_cast<double>(picture.width) * picture.height);
}

}  // namespace

Ink ink_of(const ops::Color& color, const ImageFormat& picture) {
  const kernel::Pixel pixel = ops::to_pixel(color, picture);
  const int most = (1 << info(picture.pixels).bits) - 1;
  Ink ink{.opacity = static_cast<uint16_t>(std::lround(color[3] * kOpaque))};
  for (int c = 0; c < 3; ++c) ink.level[c] = static_cast<uint16_t>(std::lround(pixel.c[c] * most));
  return ink;
}

int usual_stroke(const ImageFormat& picture) {
  return static_cast<int>(1 + mean_side(picture) / 400);
}

Style::Style(const Properties& properties, const Properties& notes)
    : text_(properties.text("text")),
      has_several_labels_(notes.has("labels") && split_list(notes.text("labels"), "\n").size() > 1),
      shows_limbs_(properties.flag("skeleton")) {
  look_.shows_boxes = properties.flag("boxes");
  look_.shows_points = properties.flag("keypoints");
  look_.trail_segments = std::max(static_cast<int>(properties.integer("trail")) - 1, 0);
  if (properties.has("keypoint_threshold")) {
    look_.least_confidence = static_cast<float>(properties.number("keypoint_threshold"));
  }
  if (properties.has("thickness")) look_.stroke = static_cast<int>(properties.integer("thickness"));
  if (properties.has("font_size")) font_size_ = static_cast<int>(properties.integer("font_size"));
  if (properties.has("color")) color_ = ops::parse_color(properties.text("color"), "color");
}

int Style::font_size(const ImageFormat& picture) const {
  if (font_size_ != 0) return font_size_;
  const auto size =
      static_cast<unsigned>(std::clamp<double>(6.5 + mean_side(picture) / 80, 10, kLargestFont));
  const unsigned step = std::bit_floor(size) / 8;
  return static_cast<int>(size / step * step);
}

Look Style::look(const ImageFormat& picture, const Records& records) const {
  Look look = look_;
  const bool is_auto = text_ == "auto";
  const bool is_full = text_ == "full" || (is_auto && !records.are_tracks());
  look.shows_ids = records.are_tracks();
  look.shows_names = is_full || text_ == "label" || (is_auto && has_several_labels_);
  look.shows_scores = is_full || text_ == "score";
  if (records.trails == nullptr) look.trail_segments = 0;
  if (look.stroke == 0) look.stroke = usual_stroke(picture);
  for (int i = 0; i < Look::kSwatches; ++i) {
    look.swatches[i] = swatch_of(color_.value_or(from_hexadecimal(kPalette[i])), picture);
  }
  look.white = ink_of({1, 1, 1, 1}, picture);
  if (!shows_limbs_) return look;
  for (const Chain& chain : chains_of(records)) {
    // A track is all of one colour, so that people who overlap can be told apart.
    const short swatch = records.are_tracks() ? Limb::kOwnColour : chain.swatch;
    for (size_t i = 1; i < chain.points.size() && look.limb_count < Look::kMostLimbs; ++i) {
      look.limbs[look.limb_count++] = {chain.points[i - 1], chain.points[i], swatch};
    }
  }
  return look;
}

}  // namespace framelane::draw
