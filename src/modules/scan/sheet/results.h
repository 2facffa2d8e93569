// The frames that ScanClean sends for a finished sheet.
#pragma once

#include <span>

#include "modules/scan/sheet/stages.h"

namespace framelane::scan {

/// ScanClean's output pins, in order.
enum Outlet { kPages, kFindings, kSnapshots };

void send_results(Sheet& sheet, std::span<const InputPage> inputs, StepContext& context);

/// The identity of half `half` (0 or 1) of `whole`: index 2i or 2i + 1, and name NAME-1 or NAME-2.
FrameInfo half_of(const FrameInfo& whole, int half);
/// As InputFile::split, for a step that leaves room in the numbers for two pages from every one.
FrameInfo split_identity(const FrameInfo& whole, int half);

}  // namespace framelane::scan
