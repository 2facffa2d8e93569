#include "modules/scan/sheet/ray_fill.h"

#include <algorithm>
#include <cstdlib>

#include "modules/scan/sheet/bits.h"

namespace framelane::scan {

RayFill::RayFill(BitPlane black, int intensity)
    : black_(black),
      erased_memory_(host_pool().allocate(black.word_count() * sizeof(uint64_t))),
      erased_{reinterpret_cast<uint64_t*>(erased_memory_->data()), black.width, black.height},
      intensity_(intensity) {
  std::fill_n(erased_.words, erased_.word_count(), 0);
}

void RayFill::fill_from(Rect area) {
  for (int y = area.top; y <= area.bottom; ++y) {
    const auto word_at = [row = black_.row(y)](int word) { return row[word]; };
    for (int x = area.left; (x = find_bit(x, area.right, 1, word_at)) <= area.right;) {
      fill_at({x, y});
    }
  }
}

void RayFill::fill_at(Point start) {
  unfinished_.push_back(cast_rays(start));
  while (!unfinished_.empty()) {
    if (next_start(unfinished_.back(), start)) {
      unfinished_.push_back(cast_rays(start));
    } else {
      unfinished_.pop_back();
    }
  }
}

RayFill::Cross RayFill::cast_rays(Point center) {
  erase(rect_at(center, {1, 1}));
  if (intensity_ == 0) return {center};
  return {center,
          {cast_along_row(center, -1), cast_along_column(center, -1), cast_along_row(center, 1),
           cast_along_column(center, 1)}};
}

int RayFill::cast_along_row(Point center, int step) {
  const int edge = step > 0 ? black_.width - 1 : 0;
  const int first = center.x + step;
  if (center.x == edge || !black_.test(first, center.y)) return 0;
  const uint64_t* row = black_.row(center.y);
  int end = first;
  while (true) {
    const int gap = find_bit(end, edge, step, [row](int word) { return ~row[word]; });
    const int reach = std::clamp(gap + step * (intensity_ - 1), 0, black_.width - 1);
    end = find_bit(gap, reach, step, [row](int word) { return row[word]; });
    if (end != reach + step) continue;
    end = std::clamp(gap + step * (intensity_ - 2), 0, black_.width - 1);
    break;
  }
  erase({std::min(first, end), center.y, std::max(first, end), center.y});
  return std::abs(end - center.x);
}

int RayFill::cast_along_column(Point center, int step) {
  const int room = step > 0 ? black_.height - 1 - center.y : center.y;
  const ptrdiff_t stride = ptrdiff_t{step} * black_.words_per_row();
  const uint64_t bit = uint64_t{1} << (center.x % 64);
  uint64_t* black = black_.row(center.y) + center.x / 64;
  uint64_t* erased = erased_.row(center.y) + center.x / 64;
  const int intensity = intensity_;
  int length = 0;
  for (int allowance = 1; length < room; ++length) {
    black += stride;
    erased += stride;
    allowance = (*black & bit) != 0 ? intensity : allowance - 1;
    if (allowance == 0) break;
    *black &= ~bit;
    *erased |= bit;
  }
  return length;
}

bool RayFill::next_start(Cross& cross, Point& start) const {
  for (; cross.ray < 4; ++cross.ray, cross.distance = 1) {
    if (cross.lengths[cross.ray] == 0) continue;
    const int step = cross.ray < 2 ? -1 : 1;
    const bool along_row = cross.ray % 2 == 0;
    if (along_row ? next_beside_row(cross, step, start) : next_beside_column(cross, step, start)) {
      return true;
    }
  }
  return false;
}

// A start is no longer black when its cross is next looked at, so these need not step past it. The
// ray's own pixels are not black either, and so stand in for neighbours that are off the sheet.

bool RayFill::next_beside_row(Cross& cross, int step, Point& start) const {
  const auto [x, y] = cross.center;
  const int below = std::min(y + 1, black_.height - 1);
  const int above = std::max(y - 1, 0);
  const int last = x + step * cross.lengths[cross.ray];
  const int found = find_bit(x + step * cross.distance, last, step, [&](int word) {
    return black_.row(below)[word] | black_.row(above)[word];
  });
  if (found == last + step) return false;
  cross.distance = std::abs(found - x);
  start = {found, black_.test(found, below) ? below : above};
  return true;
}

bool RayFill::next_beside_column(Cross& cross, int step, Point& start) const {
  const auto [x, y] = cross.center;
  const int right = std::min(x + 1, black_.width - 1);
  const int left = std::max(x - 1, 0);
  const uint64_t right_bit = uint64_t{1} << (right % 64);
  const uint64_t left_bit = uint64_t{1} << (left % 64);
  const int length = cross.lengths[cross.ray];
  for (int distance = cross.distance; distance <= length; ++distance) {
    const uint64_t* row = black_.row(y + step * distance);
    const uint64_t at_right = row[right / 64] & right_bit;
    if ((at_right | (row[left / 64] & left_bit)) == 0) continue;
    cross.distance = distance;
    start = {at_right != 0 ? right : left, y + step * distance};
    return true;
  }
  return false;
}

void RayFill::erase(Rect area) {
  clear_bits(black_, area);
  set_bits(erased_, area);
}

}  // namespace framelane::scan
