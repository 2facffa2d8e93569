#pragma once

#include "modules/document/spool.h"
#include "modules/io/output_file.h"

namespace framelane::document {

/// Joins TIFF files of one page each.
void write_tiff(std::span<const Extent> pictures, const Spool& spool, io::OutputFile& file);

}  // namespace framelane::document
