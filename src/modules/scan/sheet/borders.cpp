// Finding the margins of each page, erasing them, and aligning what is left.
#include <deque>

#include "modules/scan/sheet/stages.h"
#include "modules/scan/sheet/tally.h"

namespace framelane::scan {
namespace {

/// A bar that moves inward from both ends of a frame along one axis.
class MarginScan {
 public:
  MarginScan(const Sheet& sheet, Rect frame, int axis)
      : settings_(sheet.settings.border_scan),
        frame_(frame),
        axis_(axis),
        cells_(sheet.pixels.size()) {
    for (int offset = 0; offset < reach(); offset += settings_.step[axis]) {
      cells_.include(bar(1, offset));
      cells_.include(bar(-1, offset));
    }
    black_.emplace(sheet, cells_, Measure{.count_up_to = sheet.settings.black_level});
  }

  int margin(int inward) {
    for (int offset = 0; offset < reach(); offset += settings_.step[axis_]) {
      if (black_->sum(bar(inward, offset)) >= settings_.threshold[axis_]) return offset;
    }
    return 0;
  }

 private:
  int reach() const { return high_side(frame_, axis_) - low_side(frame_, axis_); }

  Rect bar(int inward, int offset) const {
    const int size = settings_.size[axis_];
    const int first =
        inward > 0 ? low_side(frame_, axis_) + offset : high_side(frame_, axis_) - size - offset;
    return rect_along(axis_, first, first + size, low_side(frame_, 1 - axis_),
                      high_side(frame_, 1 - axis_));
  }

  const BorderScanSettings& settings_;
  Rect frame_;
  int axis_;
  Cells cells_;
  std::optional<Tally> black_;
};

/// Takes the scans that were made for `frame` from the front of `scans`.
Rect read_content(const BorderScanSettings& settings, Rect frame, std::deque<MarginScan>& scans) {
  PerSide<int> margins{};
  for (const int axis : {kAcross, kDown}) {
    if (!settings.direction[axis]) continue;
    margins[axis] = scans.front().margin(1);
    margins[axis + 2] = scans.front().margin(-1);
    scans.pop_front();
  }
  // As in unpaper, one more column and row go at the right and the bottom.
  return {frame.left + margins[0], frame.top + margins[1], frame.right - margins[2] - 1,
          frame.bottom - margins[3] - 1};
}

int aligned_start(const BorderScanSettings& settings, Rect frame, Rect content, int axis) {
  const int length = extent(content.size(), axis);
  if (settings.align[axis]) return low_side(frame, axis) + settings.margin[axis];
  if (settings.align[axis + 2]) return high_side(frame, axis) - length - settings.margin[axis];
  return (low_side(frame, axis) + high_side(frame, axis) - length) / 2;
}

void align(Sheet& sheet, Rect frame, Rect content) {
  const BorderScanSettings& settings = sheet.settings.border_scan;
  const Point corner{aligned_start(settings, frame, content, kAcross),
                     aligned_start(settings, frame, content, kDown)};
  // As in unpaper, content that starts at the sheet's edge loses its last column or row.
  const auto [left, top, right, bottom] = content;
  if (left == 0) sheet.fill({right, top, right, bottom}, sheet.settings.background);
  if (top == 0) sheet.fill({left, bottom, right, bottom}, sheet.settings.background);
  sheet.move(content, corner);
  sheet.findings.alignments.push_back({box_of(content), {corner.x, corner.y}, true});
}

}  // namespace

Task scan_borders(Sheet& sheet) {
  const BorderScanSettings& settings = sheet.settings.border_scan;
  const std::vector<Rect>& frames = sheet.layout.border_frames;
  std::deque<MarginScan> scans;
  for (const Rect frame : frames) {
    for (const int axis : {kAcross, kDown}) {
      if (settings.direction[axis]) scans.emplace_back(sheet, frame, axis);
    }
  }
  if (!scans.empty()) co_await sheet.measured();

  std::vector<Rect> contents;
  for (const Rect frame : frames) {
    contents.push_back(read_content(settings, frame, scans));
    sheet.findings.border_frames.push_back(box_of(frame));
    sheet.findings.contents.push_back(box_of(contents.back()));
  }
  sheet.keep_only(contents);
  if (!sheet.runs(Stage::BorderAlign)) co_return;
  for (size_t at = 0; at < frames.size(); ++at) {
    if (!contents[at].empty()) align(sheet, frames[at], contents[at]);
  }
}

}  // namespace framelane::scan
