#include "modules/scan/restore/edge_profile.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <optional>
#include <span>

#include "modules/scan/restore/median.h"

namespace framelane::scan {
namespace {

// Lengths on the paper, in millimetres.
constexpr double kDust = 1;          ///< A light gap that does not end the black.
constexpr double kWidestLetter = 6;  ///< Black that juts out over less than this is print.
constexpr double kWidestLint = 3;    ///< A notch narrower than this is closed.
constexpr double kRaggedness = 1;
constexpr double kWidestRim = 4;  ///< From the black to the paper's own level.
constexpr double kShortestEdge = 12;
constexpr double kThinEdge = 6;  ///< A deeper one might be a picture, and must pass more tests.
constexpr double kLargestBow = 3;
constexpr double kPatch = 2;  ///< The side of a square whose mean level is free of grain.

constexpr double kSteepestSlope = 0.6;
/// Of a bar that reaches a corner; any other must be twice as slender.
constexpr int kLengthPerDepth = 4;
constexpr double kLeastBlackShare = 0.9;
constexpr double kLeastPaperShare = 0.7;
/// Of the paper's level: the darkest that paper beside an edge can be, and the most by which the
/// middle four fifths of a deep edge's levels differ.
constexpr double kShadedPaper = 0.6;
constexpr double kLargestSpread = 0.1;
constexpr int kSamplesEachWay = 64;
/// Neighbouring patches that differ by this share of the paper's level show detail. Dust gives a
/// scanner's lid a little; a picture has it in more than that share of its patches.
constexpr double kLeastDetail = 0.015;
constexpr double kMostDetailedShare = 0.04;

/// Neighbouring lines, `end` excluded.
struct Stretch {
  int begin = 0;
  int end = 0;

  int length() const { return end - begin; }
  int middle() const { return begin + length() / 2; }
};

template <class Test>
std::vector<Stretch> stretches_where(Stretch within, const Test& holds) {
  std::vector<Stretch> found;
  for (int line = within.begin; line < within.end; ++line) {
    if (!holds(line)) continue;
    if (found.empty() || found.back().end != line) found.push_back({line, line});
    ++found.back().end;
  }
  return found;
}

/// Each value becomes the first in `order` of those within `radius`.
template <class Order>
std::vector<int> extremes(const std::vector<int>& values, int radius, Order order) {
  const int count = static_cast<int>(values.size());
  std::vector<int> result(count);
  for (int at = 0; at < count; ++at) {
    result[at] = *std::min_element(values.begin() + greater(0, at - radius),
                                   values.begin() + lesser(count, at + radius + 1), order);
  }
  return result;
}

class EdgeFinder {
 public:
  EdgeFinder(const SideView& view, const EdgeLevels& levels, Resolution resolution)
      : view_(view), levels_(levels), resolution_(resolution), black_(view.lines()) {
    for (int line = 0; line < view.lines(); ++line) black_[line] = black_depth(line);
    const int letter = pixels(kWidestLetter / 2);
    const int lint = pixels(kWidestLint / 2);
    smooth_ = extremes(black_, letter, std::less{});
    smooth_ = extremes(smooth_, letter + lint, std::greater{});
    smooth_ = extremes(smooth_, lint, std::less{});
  }

  EdgeProfile find() const {
    EdgeProfile profile{.depths = std::vector<int>(view_.lines())};
    const auto is_black = [&](int line) { return smooth_[line] > 0; };
    for (const Stretch span : stretches_where({0, view_.lines()}, is_black)) {
      std::vector<Stretch> edges = stretches_where(span, [&](int line) { return is_level(line); });
      std::erase_if(edges, [&](Stretch stretch) { return !is_edge(stretch, span); });
      const auto is_banner = [&](Stretch stretch) { return continues_past_print(stretch, span); };
      if (!edges.empty() && std::ranges::none_of(edges, is_banner)) trace(span, edges, profile);
    }
    return profile;
  }

 private:
  int pixels(double millimetres) const { return resolution_.pixels(millimetres); }
  bool is_black_at(int line, int depth) const { return view_.level(line, depth) <= levels_.black; }

  int black_depth(int line) const {
    const int dust = pixels(kDust);
    int end = 0;
    for (int depth = 0; depth < view_.depths() && depth <= end + dust; ++depth) {
      if (is_black_at(line, depth)) end = depth + 1;
    }
    return end;
  }

  /// Whether the black ends here, on a course that follows the side.
  bool is_level(int line) const {
    const int reach = pixels(kRaggedness / 2);
    const int rise =
        smooth_[lesser(line + reach, view_.lines() - 1)] - smooth_[greater(line - reach, 0)];
    return smooth_[line] < view_.depths() && std::abs(rise) <= 2 * reach * kSteepestSlope + 1;
  }

  bool is_edge(Stretch stretch, Stretch span) const {
    if (stretch.length() < pixels(kShortestEdge) || !has_paper_behind(stretch)) return false;
    const Histogram levels = levels_within(stretch);
    const int depth = smooth_[stretch.middle()];
    if (levels.quantile(kLeastBlackShare) > levels_.black) return false;
    if (depth <= pixels(kThinEdge)) return true;

    const bool is_even =
        levels.quantile(0.9) - levels.quantile(0.1) <= kLargestSpread * levels_.paper.level;
    const int chord = (smooth_[stretch.begin] + smooth_[stretch.end - 1]) / 2;
    const bool is_straight =
        std::abs(depth - chord) <= pixels(kLargestBow) + stretch.length() / 100;
    const bool reaches_corner =
        span.begin <= pixels(kDust) || span.end >= view_.lines() - pixels(kDust);
    const bool fills_side = span.length() >= view_.lines() - 2 * pixels(kDust);
    const bool is_bar = stretch.length() >= (reaches_corner ? 1 : 2) * kLengthPerDepth * depth;
    const bool is_bed = fills_side && stretch.length() >= view_.lines() / 5;
    return is_even && is_straight && (is_bar || is_bed) &&
           (levels_.may_have_detail || !has_detail(stretch));
  }

  /// A very dark picture is as even as an edge by its levels alone.
  bool has_detail(Stretch stretch) const {
    const int patch = greater(pixels(kPatch), 8);
    const int step = greater(patch, stretch.length() / kSamplesEachWay);
    int compared = 0;
    int different = 0;
    for (int line = stretch.begin; line + 2 * patch <= stretch.end; line += step) {
      const int end = lesser(smooth_[line], smooth_[line + 2 * patch - 1]) - pixels(kWidestRim);
      for (int depth = pixels(kDust); depth + patch <= end; depth += step) {
        const double change =
            mean_level(line, depth, patch) - mean_level(line + patch, depth, patch);
        ++compared;
        different += std::abs(change) > kLeastDetail * levels_.paper.level ? 1 : 0;
      }
    }
    return different > 2 + kMostDetailedShare * compared;
  }

  /// Of a patch's black pixels, which leaves out dust.
  double mean_level(int line, int depth, int side) const {
    double sum = 0;
    int count = 0;
    for (int along = line; along < line + side; ++along) {
      for (int inwards = depth; inwards < depth + side; ++inwards) {
        if (!is_black_at(along, inwards)) continue;
        sum += view_.level(along, inwards);
        ++count;
      }
    }
    return count > 0 ? sum / count : levels_.black;
  }

  bool has_paper_behind(Stretch stretch) const {
    int paper = 0;
    for (int line = stretch.begin; line < stretch.end; ++line) {
      const int behind = view_.level(line, smooth_[line] + pixels(kWidestRim));
      paper += behind >= kShadedPaper * levels_.paper.level ? 1 : 0;
    }
    return paper >= kLeastPaperShare * stretch.length();
  }

  /// Leaves out the first and last pixels of each line, which may be a light sliver or blurred.
  Histogram levels_within(Stretch stretch) const {
    Histogram levels;
    for (int line = stretch.begin; line < stretch.end;
         line += 1 + stretch.length() / kSamplesEachWay) {
      const int end = greater(1, smooth_[line] - lesser(pixels(kRaggedness), smooth_[line] / 4));
      for (int depth = lesser(pixels(kDust), end / 2); depth < end;
           depth += 1 + end / kSamplesEachWay) {
        levels.add(view_.level(line, depth));
      }
    }
    return levels;
  }

  /// Whether the black goes on beside `stretch` at the same depth, with light shapes inside it.
  bool continues_past_print(Stretch stretch, Stretch span) const {
    int interrupted = 0;
    for (const int step : {-1, 1}) {
      int line = step < 0 ? stretch.begin : stretch.end - 1;
      const int depth = smooth_[line] - pixels(kRaggedness);
      if (depth <= 0) continue;
      for (; line >= span.begin && line < span.end && is_black_at(line, depth); line += step) {
        interrupted += black_[line] < depth ? 1 : 0;
      }
    }
    return interrupted > pixels(kWidestLint);
  }

  void trace(Stretch span, std::span<const Stretch> edges, EdgeProfile& profile) const {
    const int usual = usual_rim(edges);
    size_t next = 0;
    for (int line = span.begin; line < span.end; ++line) {
      if (next < edges.size() && line >= edges[next].end) ++next;
      const bool is_seen = next < edges.size() && line >= edges[next].begin;
      const int black = is_seen ? smooth_[line] : lesser(smooth_[line], course(line, edges, next));
      const int depth = lesser(black + rim(line, black).value_or(usual), view_.depths());
      profile.depths[line] = depth;
      if (is_seen) profile.outline.push_back(view_.point(line, lesser(depth, view_.depths() - 1)));
    }
    trace_tip(span.begin - 1, -1, profile);
    trace_tip(span.end, 1, profile);
  }

  /// Continues the `edges` behind a picture or into a corner. `next` is the first after `line`.
  int course(int line, std::span<const Stretch> edges, size_t next) const {
    const int from = next > 0 ? edges[next - 1].end - 1 : edges[next].begin;
    const int to = next < edges.size() ? edges[next].begin : from;
    const double along = from == to ? 0 : 1.0 * (line - from) / (to - from);
    return static_cast<int>(std::lerp(smooth_[from], smooth_[to], along));
  }

  /// The tip of a wedge is too thin to be black, but it is still darker than the paper.
  void trace_tip(int line, int step, EdgeProfile& profile) const {
    for (; line >= 0 && line < view_.lines(); line += step) {
      if (smooth_[line] > 0 || view_.level(line, 0) > levels_.paper.faint) return;
      profile.depths[line] = rim(line, 0).value_or(0);
    }
  }

  /// The width of the ragged black and the blur from `depth` on, if paper comes after them.
  std::optional<int> rim(int line, int depth) const {
    const int widest = lesser(view_.depths() - depth, pixels(kWidestRim));
    for (int width = 0; width < widest; ++width) {
      const int level = view_.level(line, depth + width);
      if (level > levels_.paper.faint) return level < levels_.paper.level ? width + 1 : width;
      if (level <= levels_.black && width >= pixels(kRaggedness)) break;
    }
    return std::nullopt;
  }

  int usual_rim(std::span<const Stretch> edges) const {
    std::vector<int> widths;
    for (const Stretch edge : edges) {
      for (int line = edge.begin; line < edge.end; ++line) {
        widths.push_back(rim(line, smooth_[line]).value_or(0));
      }
    }
    return median_of(widths);
  }

  SideView view_;
  EdgeLevels levels_;
  Resolution resolution_;
  std::vector<int> black_;   ///< How deep each line is black.
  std::vector<int> smooth_;  ///< The same without letters and lint.
};

}  // namespace

EdgeProfile find_edge(const SideView& view, const EdgeLevels& levels, Resolution resolution) {
  return EdgeFinder(view, levels, resolution).find();
}

}  // namespace framelane::scan
