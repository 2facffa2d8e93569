#pragma once

#include "modules/document/gathered_pages.h"
#include "modules/document/pdf/spooled_images.h"

namespace framelane::document {

/// Puts the new pictures on the pages of `pdf`, of which `pages` has one each, and takes the absent
/// pages out. Returns warnings about text layers.
Diagnostics edit_pages(QPDF& pdf, std::span<const GatheredPage> pages, SpooledImages& images);

}  // namespace framelane::document
