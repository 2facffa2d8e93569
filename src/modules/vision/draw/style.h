#pragma once

#include <optional>
#include <string>

#include "framelane/pixel_format.h"
#include "framelane/properties.h"
#include "modules/image/ops/color.h"
#include "modules/vision/draw/kernel/scene.h"

namespace framelane::draw {

inline constexpr int kLargestFont = 512;

/// `color` is sRGB.
Ink ink_of(const ops::Color& color, const ImageFormat& picture);

/// A width of line that suits the picture's size, in pixels.
int usual_stroke(const ImageFormat& picture);

/// What Draw's properties ask for.
class Style {
 public:
  /// `notes` are those from upstream. Throws Error.
  Style(const Properties& properties, const Properties& notes);

  bool has_text() const { return text_ != "none"; }
  /// In pixels. One of few sizes, since each needs an atlas.
  int font_size(const ImageFormat& picture) const;
  Look look(const ImageFormat& picture, const Records& records) const;

 private:
  Look look_{};  ///< The parts that depend on no frame.
  std::optional<ops::Color> color_;
  std::string text_;
  bool has_several_labels_;
  int font_size_ = 0;
  bool shows_limbs_ = true;
};

}  // namespace framelane::draw
