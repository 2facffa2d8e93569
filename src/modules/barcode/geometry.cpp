#include "modules/barcode/geometry.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

namespace framelane::barcode {
namespace {

constexpr int kLeastContrast = 48;
/// The correlation below which one line across the bars is unlike another.
constexpr double kLeastLikeness = 0.6;
/// Bars that bend stay alike for this many lines. A quicker change is their end.
constexpr int kLeastSteadyLines = 4;

/// A flag for each cell, row by row. Cells overlap by a pixel, so that no edge falls between two.
std::vector<bool> busy_cells(const ImageView& gray, int cell, int columns, int rows) {
  std::vector<bool> busy(static_cast<size_t>(columns) * rows);
  std::vector<uint8_t> low;
  std::vector<uint8_t> high;
  const int width = gray.format.width;
  for (int row = 0; row < rows; ++row) {
    low.assign(width, 255);
    high.assign(width, 0);
    for (int y = row * cell; y < std::min((row + 1) * cell + 1, gray.format.height); ++y) {
      const uint8_t* levels = gray.planes[0].row(y);
      for (int x = 0; x < width; ++x) {
        low[x] = std::min(low[x], levels[x]);
        high[x] = std::max(high[x], levels[x]);
      }
    }
    for (int column = 0; column < columns; ++column) {
      const int left = column * cell;
      const int count = std::min(cell + 1, width - left);
      busy[row * columns + column] = std::ranges::max(std::span(high).subspan(left, count)) -
                                         std::ranges::min(std::span(low).subspan(left, count)) >=
                                     kLeastContrast;
    }
  }
  return busy;
}

struct Patch {
  Window cells;
  int busy_count = 0;
};

/// Clears the flags of the cells that are joined to `first`.
Patch take_patch(std::vector<bool>& busy, int columns, int rows, int first) {
  int left = columns;
  int right = 0;
  int bottom = 0;
  int count = 0;
  std::vector<std::pair<int, int>> pending{{first % columns, first / columns}};
  while (!pending.empty()) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    if (x < 0 || x >= columns || y < 0 || y >= rows || !busy[y * columns + x]) continue;
    busy[y * columns + x] = false;
    count += 1;
    left = std::min(left, x);
    right = std::max(right, x + 1);
    bottom = std::max(bottom, y + 1);
    pending.insert(pending.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
  }
  return {{left, first / columns, right - left, bottom - first / columns}, count};
}

/// Follows the bars that cross a piece of a scan line, which is level or upright.
class BarFollower {
 public:
  /// `along` is the scan line's axis: 0 for x.
  BarFollower(const ImageView& gray, int along, int length)
      : gray_(gray), along_(along), length_(length) {}

  /// The way from the piece that starts at `from` to the bars' end, in the direction of `step`.
  Point reach(Point from, int step) const {
    const int lines = along_ == 0 ? gray_.format.height : gray_.format.width;
    const Piece origin{static_cast<int>(from[along_]), static_cast<int>(from[1 - along_])};
    Piece model = origin;
    Piece last = origin;
    while (last.line + step >= 0 && last.line + step < lines) {
      if (const auto next = most_alike(model, last.first, last.line + step)) {
        last = *next;
      } else if (std::abs(last.line - model.line) >= kLeastSteadyLines) {
        model = last;
      } else {
        break;
      }
    }
    Point way{};
    way[along_] = static_cast<float>(last.first - origin.first);
    way[1 - along_] = static_cast<float>(last.line - origin.line + (step > 0 ? 1 : 0));
    return way;
  }

 private:
  struct Piece {
    int first;
    int line;
  };

  std::optional<Piece> most_alike(Piece model, int near, int line) const {
    std::optional<Piece> best;
    double highest = kLeastLikeness;
    for (const int first : {near, near - 1, near + 1}) {
      const double found = likeness(model, {first, line});
      if (found <= highest) continue;
      highest = found;
      best = {first, line};
    }
    return best;
  }

  double level(Piece piece, int index) const {
    const auto [x, y] = along_ == 0 ? std::pair{piece.first + index, piece.line}
                                    : std::pair{piece.line, piece.first + index};
    return gray_.planes[0].row(
        std::clamp(y, 0, gray_.format.height - 1))[std::clamp(x, 0, gray_.format.width - 1)];
  }

  double likeness(Piece one, Piece other) const {
    double sum_a = 0;
    double sum_b = 0;
    double sum_aa = 0;
    double sum_bb = 0;
    double sum_ab = 0;
    for (int index = 0; index < length_; ++index) {
      const double a = level(one, index);
      const double b = level(other, index);
      sum_a += a;
      sum_b += b;
      sum_aa += a * a;
      sum_bb += b * b;
      sum_ab += a * b;
    }
    const double spread = (length_ * sum_aa - sum_a * sum_a) * (length_ * sum_bb - sum_b * sum_b);
    return spread > 0 ? (length_ * sum_ab - sum_a * sum_b) / std::sqrt(spread) : 0;
  }

  const ImageView& gray_;
  const int along_;
  const int length_;
};

/// The pixels of row `y` that the corners enclose or touch.
std::span<uint8_t> enclosed(const ImageView& gray, const Corners& corners, int y) {
  const Box box = box_around(corners);
  const float middle = std::clamp(static_cast<float>(y) + 0.5F, box[1], box[3]);
  float left = box[2];
  float right = box[0];
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point a = corners[i];
    const Point b = corners[(i + 1) % corners.size()];
    if ((a[1] - middle) * (b[1] - middle) > 0) continue;
    const float x = a[1] == b[1] ? a[0] : a[0] + (b[0] - a[0]) * (middle - a[1]) / (b[1] - a[1]);
    left = std::min(left, x);
    right = std::max(right, x);
  }
  const auto column = [&](float x) {
    return static_cast<int>(std::clamp<float>(x, 0, gray.format.width));
  };
  uint8_t* row = gray.planes[0].row(y);
  return {row + column(left - 1), row + std::max(column(left - 1), column(right + 2))};
}

}  // namespace

Box box_around(const Corners& corners) {
  const auto [left, right] =
      std::minmax({corners[0][0], corners[1][0], corners[2][0], corners[3][0]});
  const auto [top, bottom] =
      std::minmax({corners[0][1], corners[1][1], corners[2][1], corners[3][1]});
  return {left, top, right, bottom};
}

std::vector<Window> busy_patches(const ImageView& gray, int cell) {
  const int columns = (gray.format.width + cell - 1) / cell;
  const int rows = (gray.format.height + cell - 1) / cell;
  std::vector<bool> busy = busy_cells(gray, cell, columns, rows);
  std::vector<Window> windows;
  for (int index = 0; index < columns * rows; ++index) {
    if (!busy[index]) continue;
    const auto [cells, count] = take_patch(busy, columns, rows, index);
    const auto [shorter, longer] = std::minmax(cells.width, cells.height);
    // A square that stands on its corner fills half of its box.
    if (shorter < 3 || longer > 40 || longer > 4 * shorter || 5 * count < 2 * shorter * longer)
      continue;
    const int left = std::max(cells.x - 1, 0) * cell;
    const int top = std::max(cells.y - 1, 0) * cell;
    windows.push_back({left, top,
                       std::min((cells.x + cells.width + 1) * cell, gray.format.width) - left,
                       std::min((cells.y + cells.height + 1) * cell, gray.format.height) - top});
  }
  return windows;
}

Corners follow_bars(const ImageView& gray, Point start, Point end) {
  const int along = std::abs(end[0] - start[0]) >= std::abs(end[1] - start[1]) ? 0 : 1;
  end[1 - along] = start[1 - along];
  const bool runs_forwards = end[along] >= start[along];
  (runs_forwards ? end : start)[along] += 1;
  // Each end follows its own bars, since in perspective they are not parallel.
  const int length = static_cast<int>(std::abs(end[along] - start[along])) / 3;
  const BarFollower follower(gray, along, length);
  const auto corner = [&](Point point, bool is_low_end, int step) {
    Point first = point;
    if (!is_low_end) first[along] -= static_cast<float>(length);
    const Point way = follower.reach(first, step);
    return Point{point[0] + way[0], point[1] + way[1]};
  };
  // The code's own top is on the left of the direction that it is read in.
  const int down = runs_forwards == (along == 0) ? 1 : -1;
  return {corner(start, runs_forwards, -down), corner(end, !runs_forwards, -down),
          corner(end, !runs_forwards, down), corner(start, runs_forwards, down)};
}

void erase(const ImageView& gray, const Corners& corners, bool with_light) {
  const Box box = box_around(corners);
  const auto row = [&](float y) {
    return static_cast<int>(std::clamp<float>(y, 0, gray.format.height));
  };
  uint8_t paint = with_light ? 0 : 255;
  for (int y = row(box[1]); y < row(box[3] + 1); ++y) {
    for (const uint8_t level : enclosed(gray, corners, y)) {
      paint = with_light ? std::max(paint, level) : std::min(paint, level);
    }
  }
  for (int y = row(box[1]); y < row(box[3] + 1); ++y)
    std::ranges::fill(enclosed(gray, corners, y), paint);
}

}  // namespace framelane::barcode
