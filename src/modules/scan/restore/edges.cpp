#include "modules/scan/restore/edges.h"

#include <algorithm>
#include <iterator>

namespace framelane::scan {

Edges::Edges(const Raster& page, const EdgeLevels& levels, Resolution resolution) {
  for (size_t side = 0; side < sides_.size(); ++side) {
    sides_[side] = find_edge(SideView(page, static_cast<PageSide>(side)), levels, resolution);
  }
}

void Edges::extend(Outline& outline) const {
  for (size_t side = 0; side < sides_.size(); ++side) {
    std::ranges::copy(sides_[side].outline, std::back_inserter(outline[side]));
  }
}

std::vector<Rect> Edges::runs(Size page) const {
  const std::vector<int>& top = depths(PageSide::Top);
  const std::vector<int>& bottom = depths(PageSide::Bottom);
  const int first_clear_row = std::ranges::max(top);
  const int last_clear_row = page.height - 1 - std::ranges::max(bottom);
  std::vector<Rect> runs;
  for (int y = 0; y < page.height; ++y) {
    const auto add_run = [&](int begin, int end) {
      if (end > begin) runs.push_back({begin, y, end - 1, y});
    };
    const int left = depths(PageSide::Left)[y];
    const int right = greater(left, page.width - depths(PageSide::Right)[y]);
    add_run(0, left);
    add_run(right, page.width);
    if (y >= first_clear_row && y <= last_clear_row) continue;
    for (int x = left; x < right; ++x) {
      const int begin = x;
      while (x < right && (y < top[x] || y >= page.height - bottom[x])) ++x;
      add_run(begin, x);
    }
  }
  return runs;
}

}  // namespace framelane::scan
