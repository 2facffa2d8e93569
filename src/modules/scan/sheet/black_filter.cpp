#include <algorithm>

#include "modules/scan/sheet/bits.h"
#include "modules/scan/sheet/ray_fill.h"
#include "modules/scan/sheet/stages.h"
#include "modules/scan/sheet/tally.h"

namespace framelane::scan {
namespace {

constexpr Measure kDarkness{.tone = Tone::Highest};

struct Window {
  Rect area;
  int64_t darkness = 0;  ///< Summed, on the untouched sheet.
};

/// Calls `visit` for each window that moves along `axis` and is not excluded, in order.
template <class Visit>
void for_each_window(const Sheet& sheet, int axis, const Visit& visit) {
  const BlackFilterSettings& settings = sheet.settings.black_filter;
  if (!settings.direction[axis]) return;
  const int length = extent(sheet.pixels.size(), axis);
  const int breadth = extent(sheet.pixels.size(), 1 - axis);
  const int size = settings.size[axis];
  const int depth = settings.depth[axis];
  for (int band = 0; band < breadth; band += depth) {
    // As in unpaper, a band that overhangs starts in the sheet's far corner.
    const bool overhangs = size > length || band + depth > breadth;
    const int side = overhangs ? breadth - depth : band;
    for (int at = overhangs ? length - size : 0; at < length; at += settings.step[axis]) {
      const Rect area = rect_along(axis, at, at + size - 1, side, side + depth - 1);
      const auto excludes = [&](const Rect& exclusion) {
        return exclusion.contains(area.left, area.top) ||
               exclusion.contains(area.right, area.bottom);
      };
      if (std::ranges::none_of(sheet.layout.black_filter_exclusions, excludes)) visit(area);
    }
  }
}

bool triggers(const Sheet& sheet, int64_t darkness, Rect area) {
  return Tally::mean_darkness(std::max<int64_t>(darkness, 0), area) >=
         sheet.settings.black_filter.darkness;
}

/// Erasing only lightens, so no other window can trigger later.
Task find_candidates(Sheet& sheet, std::vector<Window>& candidates) {
  std::vector<Cells> cells(2, Cells(sheet.pixels.size()));
  std::vector<Tally> tallies;
  for (const int axis : {kAcross, kDown}) {
    for_each_window(sheet, axis, [&](Rect area) { cells[axis].include(area); });
    tallies.emplace_back(sheet, cells[axis], kDarkness);
  }
  co_await sheet.measured();
  for (const int axis : {kAcross, kDown}) {
    for_each_window(sheet, axis, [&](Rect area) {
      const int64_t darkness = tallies[axis].sum(area);
      if (triggers(sheet, darkness, area)) candidates.push_back({area, darkness});
    });
  }
}

Task measure_again(Sheet& sheet, const BitPlane& erased, Window& window) {
  sheet.ops.whiten_marked(sheet.pixels, erased, overlap(window.area, sheet.pixels.bounds()));
  Cells cells(sheet.pixels.size());
  cells.include(window.area);
  Tally tally(sheet, cells, kDarkness);
  co_await sheet.measured();
  window.darkness = tally.sum(window.area);
}

}  // namespace

Task filter_black_areas(Sheet& sheet) {
  std::vector<Window> candidates;
  co_await find_candidates(sheet, candidates);
  if (candidates.empty()) co_return;
  const BitPlane black = sheet.ops.find_black(sheet.pixels, sheet.settings.black_level);
  co_await sheet.measured();

  RayFill fill(black, sheet.settings.black_filter.intensity);
  for (Window& window : candidates) {
    const Rect on_sheet = overlap(window.area, sheet.pixels.bounds());
    if (count_bits(fill.black(), on_sheet) == 0) continue;
    // The bits bound what earlier fills took from the window. The pixels are seldom needed.
    const int64_t erased = count_bits(fill.erased(), on_sheet);
    if (!triggers(sheet, (area_of(on_sheet) - erased) * kWhiteLevel, window.area)) continue;
    if (!triggers(sheet, window.darkness - erased * kWhiteLevel, window.area)) {
      co_await measure_again(sheet, fill.erased(), window);
      if (!triggers(sheet, window.darkness, window.area)) continue;
    }
    fill.fill_from(on_sheet);
    sheet.findings.black_areas.push_back(box_of(window.area));
  }
  sheet.ops.whiten_marked(sheet.pixels, fill.erased(), sheet.pixels.bounds());
}

}  // namespace framelane::scan
