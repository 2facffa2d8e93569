#pragma once

#include <coroutine>
#include <span>
#include <string>
#include <vector>

#include "framelane/scan_findings.h"
#include "modules/scan/sheet/pixel_ops.h"
#include "modules/scan/sheet/settings.h"
#include "modules/scan/sheet/task.h"

namespace framelane::scan {

inline int extent(Size size, int axis) { return axis == kAcross ? size.width : size.height; }
inline int coordinate(Point point, int axis) { return axis == kAcross ? point.x : point.y; }
inline int low_side(Rect area, int axis) { return axis == kAcross ? area.left : area.top; }
inline int high_side(Rect area, int axis) { return axis == kAcross ? area.right : area.bottom; }

/// From `first` to `last` along `axis`, and from `first_other` to `last_other` along the other.
inline Rect rect_along(int axis, int first, int last, int first_other, int last_other) {
  return axis == kAcross ? Rect{first, first_other, last, last_other}
                         : Rect{first_other, first, last_other, last};
}

inline Rect shifted(Rect area, int right, int down) {
  return {area.left + right, area.top + down, area.right + right, area.bottom + down};
}

inline int64_t area_of(Rect area) {
  return area.empty() ? 0 : int64_t{area.width()} * area.height();
}

inline ScanFindings::Box box_of(Rect area) {
  return {area.left, area.top, area.right, area.bottom};
}

inline Rect rect_of(const ScanFindings::Box& box) { return {box[0], box[1], box[2], box[3]}; }

/// What the layout gives where the user gave nothing.
struct LayoutValues {
  std::vector<Point> scan_points;
  PerAxis<int> largest_mask{};
  std::vector<Rect> black_filter_exclusions;
  std::vector<Rect> border_frames;
  std::vector<Rect> middle_wipes;
};

LayoutValues layout_values(const Settings& settings, Size sheet);

struct Snapshot {
  std::string name;
  Payload image;
};

/// One sheet on its way through the stages. Areas may reach off it: there every pixel reads as
/// white, and writes are dropped.
struct Sheet {
  const Settings& settings;
  PixelOps& ops;

  Payload image;
  Raster pixels;  ///< Of `image`.
  LayoutValues layout;
  std::vector<Rect> masks;
  ScanFindings findings;
  std::vector<Snapshot> snapshots;
  std::coroutine_handle<> waiting;  ///< To be resumed once the device has done its work.

  struct Measured {
    Sheet& sheet;
    bool await_ready() const { return !sheet.ops.is_asynchronous(); }
    void await_suspend(std::coroutine_handle<> stage) const { sheet.waiting = stage; }
    void await_resume() const {}
  };

  /// Awaiting this makes the measurements asked for so far readable.
  Measured measured() { return {*this}; }
  bool runs(Stage stage) const;

  /// Throws Error if a side is not positive or the size is above the limits.
  Payload create(int64_t width, int64_t height, int channels) const;
  void replace(Payload next);
  Raster part(Rect area) const { return pixels.part(overlap(area, pixels.bounds())); }

  void fill(Rect area, Color color) const { ops.fill(part(area), color); }
  /// Paints what no area covers in the mask colour; with no area, nothing.
  void keep_only(std::span<const Rect> areas) const;
  void paste(Raster source, Point corner) const;
  /// Lifts `area`, leaves background in its place, and puts it down at `corner`.
  void move(Rect area, Point corner) const;
  void take_snapshot(std::string name);
};

}  // namespace framelane::scan
