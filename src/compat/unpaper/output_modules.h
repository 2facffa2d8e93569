// The private modules that come after ScanClean. What they refer to must outlive them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compat/unpaper/sequence.h"
#include "framelane/scan_findings.h"
#include "framelane/schema.h"

namespace framelane::unpaper {

/// Hears of each sheet that was cleaned or failed, in order. A failed one has no findings.
using SheetListener = std::function<void(const Sheet&, const ScanFindings*)>;

/// The writer's `path` for frames that these modules have named.
inline constexpr const char* kNamedPath = "/{name}";

/// The output formats that the job needs. None if it is only a test.
std::vector<std::string> formats_of(const Job& job, const Options& options);
/// Tells `listener` of each sheet, and sends its pages, named, from the pin of their format.
ModuleSchema page_namer(const Job& job, const Options& options, const SheetListener& listener);
/// Names ScanClean's snapshots after their stage and sheet, in the working folder.
ModuleSchema snapshot_namer(const Job& job);

}  // namespace framelane::unpaper
