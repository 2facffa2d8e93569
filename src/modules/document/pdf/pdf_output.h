#pragma once

#include "core/output_file.h"
#include "modules/document/gathered_pages.h"
#include "modules/document/pdf/pdf_document.h"

namespace framelane::document {

/// A page for each picture, of the size that its resolution gives, or else 300 dpi.
void write_new_pdf(std::span<const Extent> pictures, const Spool& spool, OutputFile& file);

/// `original` with the changes in `pages`. Returns warnings.
Diagnostics write_edited_pdf(const PdfDocument& original, std::span<const GatheredPage> pages,
                             const Spool& spool, OutputFile& file);

}  // namespace framelane::document
