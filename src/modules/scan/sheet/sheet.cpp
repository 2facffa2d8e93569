#include "modules/scan/sheet/sheet.h"

#include <fmt/core.h>

#include <algorithm>

namespace framelane::scan {

Raster raster_of(const Payload& image) {
  const ImageView view = image.image();
  return {view.planes[0].data, view.planes[0].stride, view.format.width, view.format.height,
          info(view.format.pixels).channels};
}

LayoutValues layout_values(const Settings& settings, Size sheet) {
  const auto [w, h] = sheet;
  LayoutValues values{.largest_mask = {-1, -1}};
  if (settings.layout == Layout::Single) {
    values = {.scan_points = {{w / 2, h / 2}},
              .largest_mask = {w, h},
              .black_filter_exclusions = {{w / 4, h / 4, w / 2 + w / 4, h / 2 + h / 4}},
              .border_frames = {{0, 0, w - 1, h - 1}}};
  } else if (settings.layout == Layout::Double) {
    const Rect left_middle{w / 8, h / 4, w / 4 + w / 8, h / 2 + h / 4};
    values = {.scan_points = {{w / 4, h / 2}, {w - w / 4, h / 2}},
              .largest_mask = {w / 2, h},
              .black_filter_exclusions = {left_middle, shifted(left_middle, w / 2, 0)},
              .border_frames = {{0, 0, w / 2, h - 1}, {w / 2, 0, w - 1, h - 1}}};
    if (const auto [left, right] = settings.middle_wipe; left > 0 || right > 0) {
      values.middle_wipes = {{w / 2 - left, 0, w / 2 + right, h - 1}};
    }
  }
  if (!settings.mask_scan.points.empty()) values.scan_points = settings.mask_scan.points;
  if (!settings.black_filter.exclusions.empty()) {
    values.black_filter_exclusions = settings.black_filter.exclusions;
  }
  for (const int axis : {kAcross, kDown}) {
    const int given = settings.mask_scan.maximum[axis];
    if (given != -1) values.largest_mask[axis] = given;
    // As in unpaper, a minimum of -1 sets the maximum too.
    if (settings.mask_scan.minimum[axis] == -1) values.largest_mask[axis] = extent(sheet, axis);
  }
  return values;
}

bool Sheet::runs(Stage stage) const {
  const auto skipped = [&](Stage named) {
    return settings.skipped_sheets[static_cast<size_t>(named)].contains(findings.sheet);
  };
  return !skipped(Stage::All) && !skipped(stage);
}

Payload Sheet::create(int64_t width, int64_t height, int channels) const {
  if (std::min(width, height) < 1) {
    throw Error(
        "E740",
        fmt::format("the sheet would be {}x{} pixels; expected at least 1x1", width, height),
        "give a larger size or zoom");
  }
  if (std::max(width, height) > kMaxImageSide || width * height > settings.max_pixels) {
    throw Error("E740",
                fmt::format("the sheet would be {}x{} pixels; expected at most {} in all, and {} "
                            "on a side",
                            width, height, settings.max_pixels, kMaxImageSide),
                "give a smaller size or zoom, or raise max_pixels");
  }
  return ops.create({static_cast<int>(width), static_cast<int>(height)}, channels);
}

void Sheet::replace(Payload next) {
  image = std::move(next);
  pixels = raster_of(image);
}

void Sheet::keep_only(std::span<const Rect> areas) const {
  if (areas.empty()) return;
  std::vector<Rect> from_left(areas.begin(), areas.end());
  std::ranges::sort(from_left, {}, &Rect::left);
  for (int top = 0; top < pixels.height;) {
    // The same areas cross every row of a band.
    int bottom = pixels.height - 1;
    for (const Rect& area : areas) {
      if (area.top > top) bottom = std::min(bottom, area.top - 1);
      if (area.bottom >= top) bottom = std::min(bottom, area.bottom);
    }
    int left = 0;
    for (const Rect& area : from_left) {
      if (!area.contains(area.left, top)) continue;
      fill({left, top, area.left - 1, bottom}, settings.mask_color);
      left = std::max(left, area.right + 1);
    }
    fill({left, top, pixels.width - 1, bottom}, settings.mask_color);
    top = bottom + 1;
  }
}

void Sheet::paste(Raster source, Point corner) const {
  const Rect covered = overlap(rect_at(corner, source.size()), pixels.bounds());
  ops.copy(source.part(shifted(covered, -corner.x, -corner.y)), pixels.part(covered));
}

void Sheet::move(Rect area, Point corner) const {
  const Rect on_sheet = overlap(area, pixels.bounds());
  const bool overhangs = area_of(on_sheet) != area_of(area);
  const int right = corner.x - area.left;
  const int down = corner.y - area.top;
  if (right == 0 && down == 0) return;

  Payload lifted;
  if (!on_sheet.empty()) {
    lifted = ops.create(on_sheet.size(), pixels.channels);
    ops.copy(part(on_sheet), raster_of(lifted));
  }
  // Only what the moved area leaves uncovered needs background.
  const Rect moved = shifted(area, right, down);
  fill(overlap(area, {area.left, area.top, area.right, moved.top - 1}), settings.background);
  fill(overlap(area, {area.left, moved.bottom + 1, area.right, area.bottom}), settings.background);
  fill(overlap(area, {area.left, area.top, moved.left - 1, area.bottom}), settings.background);
  fill(overlap(area, {moved.right + 1, area.top, area.right, area.bottom}), settings.background);
  if (overhangs) fill(moved, gray(kWhiteLevel));
  if (!on_sheet.empty()) paste(raster_of(lifted), {on_sheet.left + right, on_sheet.top + down});
}

void Sheet::take_snapshot(std::string name) {
  if (!settings.snapshots) return;
  snapshots.push_back({std::move(name), ops.create(pixels.size(), pixels.channels)});
  ops.copy(pixels, raster_of(snapshots.back().image));
}

}  // namespace framelane::scan
