// The images on a page.
#pragma once

#include "modules/document/pdf/page_content.h"
#include "modules/document/stored_picture.h"

namespace framelane::document {

/// In rising order.
enum class Tones { Bilevel, Gray, Color };

/// What a rendering of `image` needs.
Tones tones_of(const PlacedImage& image);
bool is_lossy(const PlacedImage& image);

/// How our decoders can read the image's data so that it looks as on the page; nothing if they
/// cannot.
std::optional<StoredPicture> as_stored_picture(const PlacedImage& image,
                                               const PageGeometry& geometry);

}  // namespace framelane::document
