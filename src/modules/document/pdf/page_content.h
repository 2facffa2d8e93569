// What a page's content streams paint, found without painting it.
#pragma once

#include "modules/document/pdf/geometry.h"

namespace framelane::document {

inline constexpr int kMaxFormDepth = 32;

struct PlacedImage {
  Object stream;     ///< Null for an inline image.
  Matrix placement;  ///< From the unit square to the upright page.
  /// It shows as it is: not slanted, clipped, blended or optional.
  bool plain = false;
  bool black_fill = false;  ///< The colour that a stencil paints with.
};

/// What it takes to paint over a page's content and leave its hidden text in place.
struct TextLayer {
  bool has_inline_images = false;
  int unmatched_restores = 0;  ///< `Q` with no `q` before it.
  int unmatched_saves = 0;
};

struct PageContent {
  /// Leaves out those that a later one hides.
  std::vector<PlacedImage> images;
  bool has_visible_text = false;
  bool has_drawing = false;
  /// Set if there is text that is invisible or lies under an image, as OCR leaves it.
  std::optional<TextLayer> text_layer;
};

/// Follows forms. Throws Error for damaged content, and for content over the limits.
PageContent read_page_content(const Object& page, const PageGeometry& geometry);

}  // namespace framelane::document
