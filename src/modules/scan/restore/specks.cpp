#include "modules/scan/restore/specks.h"

namespace framelane::scan {
namespace {

/// The side of a square with the largest speck's area. A full stop of 7 points has 0.24 mm.
constexpr double kSpeckMm = 0.2;
/// In pixels. Where a dot falls between them, it seems this much narrower than it is.
constexpr double kSamplingLoss = 0.25;
/// A speck's side in letter heights, which protects small print when the resolution is overstated.
constexpr double kSpeckInLetters = 0.125;
constexpr size_t kFewestLetters = 20;
/// With its blur, a speck is at most this many times as long as that side.
constexpr double kBlurredLength = 2.5;
/// Dots of letters, broken strokes and halftone dots have neighbours within this.
constexpr double kClearanceMm = 1.2;
/// As a share of the paper's level. What stands out less is grain, or part of a pale picture.
constexpr double kLeastContrast = 0.2;

double largest_speck_side(const Marks& faint, Resolution resolution) {
  const double side = resolution.exact_pixels(kSpeckMm) - kSamplingLoss;
  const LetterSizes letters = measure_letters(faint, resolution);
  if (letters.count < kFewestLetters) return side;
  return std::min(side, letters.median_height * kSpeckInLetters);
}

/// One neighbour of its own size does not make a pattern.
bool stands_alone(const Mark& mark, const BitPlane& plane, int clearance) {
  return count_set(plane, grown(mark.box, clearance)) <= 2 * mark.area;
}

Color color_around(const Raster& page, Rect inner) {
  const Rect outer = overlap(grown(inner, 1), page.bounds());
  MeanColor mean;
  for (int y = outer.top; y <= outer.bottom; ++y) {
    for (int x = outer.left; x <= outer.right; ++x) {
      if (!inner.contains(x, y)) mean.add(page, x, y);
    }
  }
  return mean.color();
}

Histogram levels_in(const Raster& page, Rect area) {
  Histogram levels;
  for (int y = area.top; y <= area.bottom; ++y) {
    for (int x = area.left; x <= area.right; ++x) levels.add(level_at(page, x, y));
  }
  return levels;
}

}  // namespace

int remove_specks(PixelOps& ops, const Raster& page, const Paper& paper, Resolution resolution,
                  Marks& faint) {
  const double side = largest_speck_side(faint, resolution);
  const int clearance = resolution.pixels(kClearanceMm);
  int removed = 0;
  for (Mark& mark : faint.marks) {
    if (mark.longer_side() > kBlurredLength * side) continue;
    if (!stands_alone(mark, faint.plane, clearance)) continue;
    const Rect patch = overlap(grown(mark.box, 1), page.bounds());
    if (count_set(faint.plane, grown(patch, 1)) > mark.area) continue;

    const Color around = color_around(page, patch);
    const int background = tone_of(around.level, 3, Tone::Mean);
    const Histogram levels = levels_in(page, mark.box);
    const int darkest = levels.quantile(0);
    if (background - darkest < kLeastContrast * paper.level) continue;
    // The area at half the mark's contrast does not depend on blur, or on how dark the ink is.
    if (static_cast<double>(levels.count(0, (background + darkest) / 2)) > side * side) continue;
    ops.fill(page.part(patch), around);
    mark.erased = true;
    ++removed;
  }
  return removed;
}

}  // namespace framelane::scan
