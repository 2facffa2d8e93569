// Finding the block of print around each scan point, and centring it there.
#include <algorithm>
#include <deque>

#include "modules/scan/sheet/stages.h"
#include "modules/scan/sheet/tally.h"

namespace framelane::scan {
namespace {

/// A bar that moves outward from a scan point, both ways along one axis.
class BarScan {
 public:
  BarScan(const Sheet& sheet, Point point, int axis)
      : settings_(sheet.settings.mask_scan),
        axis_(axis),
        center_(coordinate(point, axis)),
        cells_(sheet.pixels.size()) {
    const int given = settings_.depth[axis];
    const int depth = given != -1 ? given : extent(sheet.pixels.size(), 1 - axis);
    const int other = coordinate(point, 1 - axis);
    const int half = settings_.size[axis] / 2;
    start_ = rect_along(axis, center_ - half, center_ + half, other - depth / 2, other + depth / 2);
    for (const int outward : {-1, 1}) {
      for (int moves = 0; !overlap(bar(outward, moves), cells_.bounds()).empty(); ++moves) {
        cells_.include(bar(outward, moves));
      }
    }
    darkness_.emplace(sheet, cells_, Measure{});
  }

  /// Where the bar has become light compared with all that it has passed.
  int edge(int outward) {
    int64_t total = 0;
    for (int positions = 1;; ++positions) {
      const int darkness = darkness_->darkness(bar(outward, positions - 1));
      total += darkness;
      const float limit =
          settings_.threshold[axis_] * static_cast<float>(total) / static_cast<float>(positions);
      if (darkness == 0 || static_cast<float>(darkness) < limit) {
        return center_ + outward * (settings_.step[axis_] * positions + settings_.size[axis_] / 2);
      }
    }
  }

 private:
  Rect bar(int outward, int moves) const {
    const int distance = outward * moves * settings_.step[axis_];
    return axis_ == kAcross ? shifted(start_, distance, 0) : shifted(start_, 0, distance);
  }

  const MaskScanSettings& settings_;
  int axis_;
  int center_;
  Rect start_;
  Cells cells_;
  std::optional<Tally> darkness_;
};

/// Takes the scans that were made for `point` from the front of `scans`.
ScanFindings::MaskScan read_mask(const Sheet& sheet, Point point, std::deque<BarScan>& scans) {
  const MaskScanSettings& settings = sheet.settings.mask_scan;
  ScanFindings::MaskScan found{.point = {point.x, point.y}};
  for (const int axis : {kAcross, kDown}) {
    int low = 0;
    int high = extent(sheet.pixels.size(), axis) - 1;
    if (settings.direction[axis]) {
      low = scans.front().edge(-1);
      high = scans.front().edge(1);
      scans.pop_front();
    }
    const int largest = sheet.layout.largest_mask[axis];
    if (high - low < settings.minimum[axis] || (largest != -1 && high - low > largest)) {
      low = coordinate(point, axis) - largest / 2;
      high = coordinate(point, axis) + largest / 2;
      found.out_of_range = true;
    }
    found.mask[axis] = low;
    found.mask[axis + 2] = high;
  }
  return found;
}

}  // namespace

Task scan_masks(Sheet& sheet, std::vector<ScanFindings::MaskScan>& found) {
  sheet.masks.clear();
  std::deque<BarScan> scans;
  for (const Point point : sheet.layout.scan_points) {
    for (const int axis : {kAcross, kDown}) {
      if (sheet.settings.mask_scan.direction[axis]) scans.emplace_back(sheet, point, axis);
    }
  }
  if (!scans.empty()) co_await sheet.measured();
  for (const Point point : sheet.layout.scan_points) {
    const ScanFindings::Box mask = found.emplace_back(read_mask(sheet, point, scans)).mask;
    // As in unpaper, where -1 also means that none was found.
    if (std::ranges::count(mask, -1) == 0) sheet.masks.push_back(rect_of(mask));
  }
}

void center_masks(Sheet& sheet) {
  const std::vector<Point>& points = sheet.layout.scan_points;
  for (size_t at = 0; at < std::min(sheet.masks.size(), points.size()); ++at) {
    const Rect mask = sheet.masks[at];
    const Point corner{points[at].x - mask.width() / 2, points[at].y - mask.height() / 2};
    const Rect target = rect_at(corner, mask.size());
    const bool fits = area_of(overlap(target, sheet.pixels.bounds())) == area_of(target);
    if (fits) sheet.move(mask, corner);
    sheet.findings.centerings.push_back({box_of(mask), {corner.x, corner.y}, fits});
  }
}

}  // namespace framelane::scan
