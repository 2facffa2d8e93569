#pragma once

#include "modules/document/gathered_pages.h"
#include "modules/document/pdf/pdf_document.h"
#include "modules/io/output_file.h"

namespace framelane::document {

/// A page for each picture, of the size that its resolution gives, or else 300 dpi.
void write_new_pdf(std::span<const Extent> pictures, const Spool& spool, io::OutputFile& file);

/// `original` with the changes in `pages`. Returns warnings.
Diagnostics write_edited_pdf(const PdfDocument& original, std::span<const GatheredPage> pages,
                             const Spool& spool, io::OutputFile& file);

}  // namespace framelane::document
