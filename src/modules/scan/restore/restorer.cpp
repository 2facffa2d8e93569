#include "modules/scan/restore/restorer.h"

#include <algorithm>

#include "modules/scan/restore/flatten.h"
#include "modules/scan/restore/line_search.h"
#include "modules/scan/restore/sauvola.h"
#include "modules/scan/restore/skew.h"
#include "modules/scan/restore/specks.h"

namespace framelane::scan {
namespace {

constexpr int kMidGray = 127;
/// The lightest surroundings of the paper, as shares of its level. Whoever asks for cropping says
/// that there are some.
constexpr double kLightestEdge = 0.4;
constexpr double kLightestEdgeWhenCropping = 0.7;
/// As a share of the paper's level: what is this dark is black, whatever surrounds it.
constexpr double kSolidBlack = 0.2;
/// In degrees. A smaller turn is not worth blurring the page for.
constexpr double kLeastSkew = 0.08;
/// In degrees. Lets in a page that is turned by max_skew exactly, and measured as a little more.
constexpr double kSkewTolerance = 0.2;
/// The side of a square of ink that is too little to flag, even if it was all there was.
constexpr double kNegligibleInkMm = 1;

int gutter_column(Gutter gutter, int y, int height) {
  return static_cast<int>(std::lerp(gutter.top, gutter.bottom, 1.0 * y / height));
}

/// The part of `outline` that lies in the columns of `area`, from its corner.
Outline outline_within(Outline outline, Rect area) {
  for (std::vector<Point>& points : outline) {
    std::erase_if(points, [&](Point point) { return !area.contains(point.x, point.y); });
    for (Point& point : points) point.x -= area.left;
  }
  return outline;
}

std::vector<Rect> runs_within(const std::vector<Rect>& runs, Rect area) {
  std::vector<Rect> inside;
  for (const Rect run : runs) {
    const Rect part = overlap(run, area);
    if (!part.empty()) inside.push_back(rect_at({part.left - area.left, part.top}, part.size()));
  }
  return inside;
}

}  // namespace

std::vector<RestoredPage> Restorer::restore(const Raster& scan) const {
  std::vector<RestoredPage> pages{{.source = scan.bounds(), .image = copy_of(scan)}};
  const Paper paper = paper_of(scan);
  remove_edges(pages[0], paper);
  if (options_.split) {
    const Raster spread = raster_of(pages[0].image);
    const Rect area = paper_area(pages[0].outline, scan.size(), 0);
    if (const auto gutter = find_gutter(ops_, spread, area, paper_of(spread), resolution_)) {
      pages = {cut_half(pages[0], paper, *gutter, PageSide::Left),
               cut_half(pages[0], paper, *gutter, PageSide::Right)};
    }
  }
  for (RestoredPage& page : pages) finish(page);
  return pages;
}

Paper Restorer::paper_of(const Raster& pixels) const {
  return is_bilevel_ ? Paper{.faint = kMidGray, .ink = kMidGray} : measure_paper(pixels);
}

Payload Restorer::copy_of(const Raster& pixels) const {
  Payload copy = ops_.create(pixels.size(), pixels.channels);
  ops_.copy(pixels, raster_of(copy));
  return copy;
}

int64_t Restorer::count_ink(const Raster& pixels, int limit) const {
  return count_set(ops_.find_black(pixels, limit), pixels.bounds());
}

EdgeLevels Restorer::edge_levels(const Paper& paper) const {
  const double lightest = options_.crop ? kLightestEdgeWhenCropping : kLightestEdge;
  return {static_cast<int>(paper.level * lightest), paper, options_.crop};
}

void Restorer::remove_edges(RestoredPage& page, const Paper& paper) const {
  if (!options_.crop && !(options_.edges && paper.is_evident)) return;
  const Raster pixels = raster_of(page.image);
  const Edges edges(pixels, edge_levels(paper), resolution_);
  for (const Rect run : edges.runs(pixels.size())) {
    ops_.fill(pixels.part(run), paper.color);
    page.findings.edge_pixels += run.width();
    page.off_paper.push_back(run);
  }
  edges.extend(page.outline);
}

RestoredPage Restorer::cut_half(const RestoredPage& spread, const Paper& paper, Gutter gutter,
                                PageSide side) const {
  const Raster whole = raster_of(spread.image);
  const bool is_left = side == PageSide::Left;
  Rect area = whole.bounds();
  if (is_left) area.right = greater(gutter.top, gutter.bottom) - 1;
  if (!is_left) area.left = lesser(gutter.top, gutter.bottom);
  RestoredPage half{.source = area,
                    .image = copy_of(whole.part(area)),
                    .outline = outline_within(spread.outline, area),
                    .off_paper = runs_within(spread.off_paper, area),
                    .findings = {.half = is_left ? 1 : 2}};
  // What was painted on the whole scan is counted once, with the left page.
  if (is_left) half.findings.edge_pixels = spread.findings.edge_pixels;

  // A black fold that leans is continued to the side, where it is an edge like any other.
  const Raster pixels = raster_of(half.image);
  for (int y = 0; y < pixels.height; ++y) {
    const int x = gutter_column(gutter, y, pixels.height);
    const Rect beyond = is_left ? Rect{x, y, area.right, y} : Rect{0, y, x - area.left - 1, y};
    ops_.fill(pixels.part(beyond), gray(level_at(whole, x, y)));
    half.off_paper.push_back(beyond);
  }
  remove_edges(half, paper);
  paint_off_paper(half, paper.color);
  return half;
}

void Restorer::paint_off_paper(const RestoredPage& page, Color color) const {
  const Raster pixels = raster_of(page.image);
  for (const Rect run : page.off_paper) ops_.fill(pixels.part(run), color);
}

/// Returns the paper as it then is.
Paper Restorer::flatten(const RestoredPage& page, const Paper& paper) const {
  const Raster pixels = raster_of(page.image);
  // In the paper's colour, an edge would hide the shadow beside it.
  paint_off_paper(page, gray(0));
  flatten_background(pixels, paper, resolution_);
  paint_off_paper(page, gray(kWhiteLevel));
  return paper_of(pixels);
}

void Restorer::finish(RestoredPage& page) const {
  const Raster pixels = raster_of(page.image);
  const Paper original = paper_of(pixels);
  page.findings.dpi = static_cast<float>(resolution_.dpi);
  page.findings.ink_before = count_ink(pixels, original.ink);

  Paper paper = original;
  int ink_limit = original.ink;
  if (options_.flatten && !is_bilevel_) {
    paper = flatten(page, original);
    ink_limit = original.ink * kFlatPaperLevel / greater(1, original.level);
  }
  Marks faint = find_marks(ops_.find_black(pixels, paper.faint));
  if (options_.despeckle && paper.is_evident) {
    page.findings.specks = remove_specks(ops_, pixels, paper, resolution_, faint);
  }
  const double skew = options_.deskew ? skew_to_undo(page, paper, faint) : 0;
  // Turning loses no ink, but blurs thin strokes, so the ink is counted before it where possible.
  const bool binarizes = options_.binarize && !is_bilevel_;
  if (!binarizes) judge_ink_loss(page.findings, count_ink(pixels, ink_limit));

  place(page, paper,
        options_.crop ? place_on_paper(skew, faint, resolution_, page.outline)
                      : place_on_page(skew, faint, resolution_));
  if (!binarizes) return;
  binarize(page, paper);
  const auto black = static_cast<double>(count_ink(raster_of(page.image), kMidGray));
  judge_ink_loss(page.findings, std::llround(black / std::pow(page.findings.scale, 2)));
}

double Restorer::skew_to_undo(RestoredPage& page, const Paper& paper, const Marks& faint) const {
  std::optional<double> skew;
  if (paper.ink < paper.faint) {
    skew = find_skew(find_marks(ops_.find_black(raster_of(page.image), paper.ink)), resolution_);
  }
  if (!skew) skew = find_skew(faint, resolution_);
  if (!skew) return 0;
  page.findings.skew = static_cast<float>(*skew / kDegree);
  const double size = std::abs(page.findings.skew);
  return size >= kLeastSkew && size <= options_.max_skew + kSkewTolerance ? *skew : 0;
}

void Restorer::place(RestoredPage& page, const Paper& paper, const Placement& placement) const {
  const Rect window = placement.window;
  page.findings.rotation = static_cast<float>(0 - placement.skew / kDegree);
  page.findings.scale = static_cast<float>(placement.scale);
  page.findings.window = {page.source.left + window.left, window.top,
                          page.source.left + window.right, window.bottom};
  const Raster pixels = raster_of(page.image);
  const bool keeps_size = window.width() == pixels.width && window.height() == pixels.height;
  if (placement.skew == 0 && keeps_size) return;

  const Payload placed = ops_.create(window.size(), pixels.channels);
  resample(ops_, pixels, placement, paper.color, raster_of(placed));
  page.image = placed;
  if (!is_bilevel_) return;
  page.image = ops_.create(window.size(), 1);
  ops_.threshold(raster_of(placed), raster_of(page.image), kMidGray + 1);
}

void Restorer::binarize(RestoredPage& page, const Paper& paper) const {
  const Raster pixels = raster_of(page.image);
  Payload gray_page = page.image;
  if (pixels.channels > 1) {
    gray_page = ops_.create(pixels.size(), 1);
    ops_.copy(pixels, raster_of(gray_page));
  }
  page.image = ops_.create(pixels.size(), 1);
  binarize_sauvola(raster_of(gray_page), raster_of(page.image),
                   resolution_.pixels(options_.sauvola_window / 2), options_.sauvola_k,
                   static_cast<int>(kSolidBlack * paper.level));
}

void Restorer::judge_ink_loss(PageFindings& findings, int64_t ink_left) const {
  findings.ink_after = ink_left;
  const auto lost = static_cast<double>(findings.ink_before - ink_left);
  if (lost <= 0) return;
  findings.ink_lost = static_cast<float>(lost / static_cast<double>(findings.ink_before));
  const bool is_unusual =
      findings.ink_lost > options_.max_ink_loss && lost > resolution_.square(kNegligibleInkMm);
  findings.flagged = is_unusual ? 1 : 0;
}

}  // namespace framelane::scan
