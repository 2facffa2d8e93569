// What unpaper prints about a sheet. Each text is whole lines.
#pragma once

#include <string>

#include "compat/unpaper/sequence.h"
#include "framelane/scan_findings.h"

namespace framelane::unpaper {

/// `findings` is null for a sheet that failed.
std::string sheet_text(const Sheet& sheet, const ScanFindings* findings, const Options& options);

}  // namespace framelane::unpaper
