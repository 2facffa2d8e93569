#include "modules/scan/restore/placement.h"

#include <algorithm>
#include <cmath>

#include "modules/scan/restore/median.h"

namespace framelane::scan {
namespace {

/// A smaller mark, which may well be dust, is no reason to shrink a page or to crop it less.
constexpr double kSmallestContentMm = 0.8;
/// A mark wholly this near a side of the scan is what remains of its edge.
constexpr double kRimMm = 1;
/// Leaves room for the resampling's blur.
constexpr int kMargin = 2;

/// From positions on the page to those after turning it back.
class Turn {
 public:
  Turn(double skew, Size size, double scale = 1)
      : cosine_(std::cos(skew) * scale),
        sine_(std::sin(skew) * scale),
        centre_x_((size.width - 1) / 2.0),
        centre_y_((size.height - 1) / 2.0) {}

  Point operator()(Point point) const {
    const double x = point.x - centre_x_;
    const double y = point.y - centre_y_;
    return {static_cast<int>(std::floor(centre_x_ + x * cosine_ + y * sine_ + 0.5)),
            static_cast<int>(std::floor(centre_y_ + y * cosine_ - x * sine_ + 0.5))};
  }

 private:
  double cosine_;
  double sine_;
  double centre_x_;
  double centre_y_;
};

Rect joined(Rect a, Rect b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {lesser(a.left, b.left), lesser(a.top, b.top), greater(a.right, b.right),
          greater(a.bottom, b.bottom)};
}

Size size_of(const Marks& content) { return {content.plane.width, content.plane.height}; }

/// The box around the marks of at least `smallest` pixels a side, once they are turned.
Rect turned_extent(const Marks& content, const Turn& turn, Resolution resolution, int smallest) {
  const Rect inside = grown(rect_at({}, size_of(content)), -resolution.pixels(kRimMm));
  Rect extent;
  const auto include = [&](int x, int y) {
    extent = joined(extent, rect_at(turn({x, y}), {1, 1}));
  };
  const int large = resolution.pixels(kSmallestContentMm) * 4;
  const auto counts = [&](const Mark& mark) {
    return !mark.erased && mark.longer_side() >= smallest && !overlap(mark.box, inside).empty();
  };
  // A small mark's box is near enough its shape, and there are far fewer boxes than runs.
  for (const Mark& mark : content.marks) {
    if (mark.longer_side() >= large || !counts(mark)) continue;
    for (const int x : {mark.box.left, mark.box.right}) {
      for (const int y : {mark.box.top, mark.box.bottom}) include(x, y);
    }
  }
  for (const MarkRun& run : content.runs) {
    const Mark& mark = content.marks[run.mark];
    if (mark.longer_side() < large || !counts(mark)) continue;
    for (const int x : {run.left, run.right}) include(x, run.y);
  }
  return extent.empty() ? extent : grown(extent, kMargin);
}

bool fits(Rect extent, Size size) {
  return extent.width() <= size.width && extent.height() <= size.height;
}

/// The start nearest to zero of `length` pixels that hold `first` to `last`.
int window_start(int first, int last, int length) {
  return lesser(first, greater(0, last - length + 1));
}

/// Narrows `begin` and `end` to the x for which `start + x * slope` lies from `low` to `high`.
void narrow(double start, double slope, double low, double high, double& begin, double& end) {
  if (slope == 0) {
    if (start < low || start > high) end = begin - 1;
    return;
  }
  const double one = (low - start) / slope;
  const double other = (high - start) / slope;
  begin = std::max(begin, std::min(one, other));
  end = std::min(end, std::max(one, other));
}

/// The warp takes all outside the page for white, and blends that into its outermost pixels.
void paint_uncovered(PixelOps& ops, Size page, const Warp& warp, Point corner, Color paper,
                     const Raster& target) {
  for (int y = 0; y < target.height; ++y) {
    double begin = 0;
    double end = target.width - 1;
    narrow(warp.source_x(corner.x, corner.y + y), warp.scale_x, 1, page.width - 2, begin, end);
    narrow(warp.source_y(corner.x, corner.y + y), -warp.sine, 1, page.height - 2, begin, end);
    const int first = begin <= end ? static_cast<int>(std::ceil(begin)) : target.width;
    const int last = begin <= end ? static_cast<int>(end) : target.width;
    ops.fill(target.part({0, y, first - 1, y}), paper);
    ops.fill(target.part({last + 1, y, target.width - 1, y}), paper);
  }
}

}  // namespace

Placement place_on_page(double skew, const Marks& content, Resolution resolution) {
  const Size size = size_of(content);
  Placement placement{.skew = skew, .window = rect_at({}, size)};
  if (skew == 0) return placement;
  const int smallest = resolution.pixels(kSmallestContentMm);
  Rect extent = turned_extent(content, Turn(skew, size), resolution, 0);
  if (!fits(extent, size)) extent = turned_extent(content, Turn(skew, size), resolution, smallest);
  if (extent.empty()) return placement;
  if (!fits(extent, size)) {
    placement.scale = std::min(size.width / (extent.width() + 2.0 * kMargin),
                               size.height / (extent.height() + 2.0 * kMargin));
    extent = turned_extent(content, Turn(skew, size, placement.scale), resolution, smallest);
  }
  placement.window = rect_at({window_start(extent.left, extent.right, size.width),
                              window_start(extent.top, extent.bottom, size.height)},
                             size);
  return placement;
}

Rect paper_area(const Outline& outline, Size size, double skew) {
  const Turn turn(skew, size);
  std::array<int, 4> sides{0, 0, size.width - 1, size.height - 1};
  for (size_t side = 0; side < sides.size(); ++side) {
    std::vector<int> places;
    for (const Point point : outline[side])
      places.push_back(side % 2 == 0 ? turn(point).x : turn(point).y);
    if (!places.empty()) sides[side] = median_of(places);
  }
  return {sides[0], sides[1], sides[2], sides[3]};
}

Placement place_on_paper(double skew, const Marks& content, Resolution resolution,
                         const Outline& outline) {
  const Size size = size_of(content);
  const Turn turn(skew, size);
  const Rect extent =
      turned_extent(content, turn, resolution, resolution.pixels(kSmallestContentMm));
  Rect window = joined(paper_area(outline, size, skew), extent);
  if (skew == 0) window = overlap(window, rect_at({}, size));
  return {.skew = skew, .window = window.empty() ? rect_at({}, size) : window};
}

void resample(PixelOps& ops, const Raster& page, const Placement& placement, Color paper,
              const Raster& target) {
  if (placement.skew == 0) return ops.copy(page.part(placement.window), target);
  const auto cosine = static_cast<float>(std::cos(placement.skew) / placement.scale);
  const Warp warp{.center_x = static_cast<float>(page.width - 1) / 2,
                  .center_y = static_cast<float>(page.height - 1) / 2,
                  .scale_x = cosine,
                  .scale_y = cosine,
                  .sine = static_cast<float>(-std::sin(placement.skew) / placement.scale)};
  const Point corner{placement.window.left, placement.window.top};
  ops.warp({.pixels = page, .size = page.size()}, warp, target, corner);
  paint_uncovered(ops, page.size(), warp, corner, paper, target);
}

}  // namespace framelane::scan
