// Changing what a page shows.
#pragma once

#include "modules/document/pdf/page_content.h"

namespace framelane::document {

/// Makes `image` all that `page` shows. `placement` takes the unit square to the page's own
/// coordinates. With `text_layer`, the old content stays below the image, without its images.
void paint_page(Object page, const Object& image, const Matrix& placement,
                const std::optional<TextLayer>& text_layer);

/// Makes `box` the whole page.
void set_page_box(Object page, const Box& box);

/// Pages often share one list of resources, through which a page that stays as it is would keep
/// the replaced images of others in the file. Does nothing if its content cannot be read.
void drop_unused_resources(const Object& page);

}  // namespace framelane::document
