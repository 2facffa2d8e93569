// The stages. docs/modules/scan.md describes each; all give unpaper 7.0.0's pixels.
#pragma once

#include <span>
#include <vector>

#include "modules/scan/sheet/sheet.h"

namespace framelane::scan {

struct InputPage {
  Frame frame;
  bool blank = false;  ///< Only its size is used.
};

/// The page that sets a sheet's size and kind: the first that is not blank, if any.
const InputPage& leading_page(std::span<const InputPage> pages);
/// Makes the sheet from its pages. Only a blank one after the first may lack a frame.
void assemble(Sheet& sheet, std::span<const InputPage> pages);
/// Everything between assemble() and cut_pages().
Task clean(Sheet& sheet);
/// The sheet's output pages, which may be sent in the current call.
std::vector<Payload> cut_pages(Sheet& sheet, OutputType type);

void mirror_and_shift(Sheet& sheet, const Reshaping& reshaping);
void turn(Sheet& sheet, int degrees);
void resize(Sheet& sheet, const Reshaping& reshaping);

Task filter_black_areas(Sheet& sheet);
Task filter_sparse_blocks(Sheet& sheet);
Task filter_gray_areas(Sheet& sheet);

/// Replaces the sheet's masks, and adds them to `found`.
Task scan_masks(Sheet& sheet, std::vector<ScanFindings::MaskScan>& found);
Task deskew(Sheet& sheet);
void center_masks(Sheet& sheet);
/// Erases all but the content of each border frame, and aligns that if asked.
Task scan_borders(Sheet& sheet);

}  // namespace framelane::scan
