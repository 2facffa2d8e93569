// Rendering with poppler's pdftoppm. Poppler is under the GPL, so it runs as a separate program.
#pragma once

#include "modules/document/document.h"
#include "modules/document/pdf/page_image.h"

namespace framelane::document {

struct RenderRequest {
  uint32_t number = 1;
  double width_inches = 0;  ///< Of the upright page.
  double height_inches = 0;
  double units_per_inch = kPointsPerInch;
  Tones tones = Tones::Color;
  /// Fail if poppler complains, as it does when it gives up part of the way through an image.
  bool strict = false;
};

/// The upright page without its annotations, as an uncompressed TIFF file. `path` is absolute.
/// Throws Error E643 if pdftoppm is missing or fails, and RenderingStopped.
Payload render_page(const std::string& path, const RenderRequest& request,
                    const ReadOptions& options, StepContext& context);

}  // namespace framelane::document
