#pragma once

#include "modules/document/document.h"

namespace framelane::document {

/// Its pages are those directories that are no thumbnails or masks. Null if the file has just one
/// directory, or is no TIFF that libtiff can open: the decoder then takes it whole.
std::shared_ptr<const Document> open_tiff_document(const std::string& path,
                                                   const ReadOptions& options);

}  // namespace framelane::document
