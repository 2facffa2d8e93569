#include <optional>

#include "modules/scan/sheet/cell_choice.h"
#include "modules/scan/sheet/stages.h"

namespace framelane::scan {
namespace {

template <class Visit>
void for_each_window(const Sheet& sheet, const Visit& visit) {
  const GrayFilterSettings& settings = sheet.settings.gray_filter;
  const Size size{settings.size[kAcross], settings.size[kDown]};
  for (int top = 0;; top += settings.step[kDown]) {
    for (int left = 0; left < sheet.pixels.width; left += settings.step[kAcross]) {
      visit(rect_at({left, top}, size));
    }
    if (top + size.height > sheet.pixels.height) return;
  }
}

/// Whether a window with no black pixel might still be too dark to erase.
bool darkness_matters(const Sheet& sheet) {
  const int darkest_gray = kWhiteLevel - (sheet.settings.black_level + 1);
  return sheet.pixels.channels > 1 || darkest_gray >= sheet.settings.gray_filter.darkness;
}

}  // namespace

Task filter_gray_areas(Sheet& sheet) {
  Cells cells(sheet.pixels.size());
  for_each_window(sheet, [&](Rect window) { cells.include(window); });
  Tally black(sheet, cells, {.count_up_to = sheet.settings.black_level});
  std::optional<Tally> darkness;
  if (darkness_matters(sheet)) darkness.emplace(sheet, cells, Measure{.tone = Tone::Lowest});
  co_await sheet.measured();

  CellChoice choice(cells);
  const int limit = sheet.settings.gray_filter.darkness;
  const auto is_light = [&](Rect window) {
    if (!darkness || darkness->darkness(window) < limit) return true;
    // Earlier windows may have erased enough of this one.
    return Tally::mean_darkness(choice.sum_of_rest(darkness->cell_sums(), window), window) < limit;
  };
  Rect previous;
  for_each_window(sheet, [&](Rect window) {
    if (black.sum(window) != 0 || !is_light(window)) return;
    Rect fresh = window;
    if (!previous.empty() && previous.top == window.top) {
      fresh.left = greater(window.left, previous.right + 1);
    }
    choice.add(fresh);
    previous = window;
  });
  choice.whiten(sheet);
}

}  // namespace framelane::scan
