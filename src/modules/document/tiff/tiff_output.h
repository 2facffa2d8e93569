#pragma once

#include "core/output_file.h"
#include "modules/document/spool.h"

namespace framelane::document {

/// Joins TIFF files of one page each.
void write_tiff(std::span<const Extent> pictures, const Spool& spool, OutputFile& file);

}  // namespace framelane::document
