// Finds the slant of a mask's edges by moving lines of every angle into it, and rotates it back.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "modules/scan/sheet/stages.h"

namespace framelane::scan {
namespace {

constexpr int kLongestProbe = 10000;

float radians(float degrees) { return static_cast<float>(degrees * std::numbers::pi / 180.0); }

/// 0, -d, d, -2d and so on. The sums are in floats, and the last negative one is beyond the range.
std::vector<float> trial_angles(const DeskewSettings& settings) {
  const float range = radians(settings.range);
  const float step = radians(settings.step);
  std::vector<float> angles{0};
  while (true) {
    const float next = angles.back() + step;
    angles.push_back(-next);
    if (next > range) return angles;
    angles.push_back(next);
  }
}

/// `length` carries over from probe to probe, and only shrinks. A probe's limit follows the length
/// from before it.
EdgeProbe make_probe(Rect mask, int side, float angle, float depth, int& length) {
  const int axis = side % 2;
  const int inward = side < 2 ? 1 : -1;
  const int edge_length = extent(mask.size(), 1 - axis);
  const float limit = static_cast<float>(int64_t{kWhiteLevel} * length) * depth;
  length = std::min({length == -1 ? edge_length : length, kLongestProbe, edge_length});

  const float tangent = std::tan(angle);
  const int half = length / 2;
  const float slant = static_cast<float>(half) * tangent;
  const int edge = side < 2 ? low_side(mask, axis) : high_side(mask, axis);
  const auto outside = static_cast<float>(edge - inward * static_cast<int>(std::abs(slant)));
  return {.on_rows = axis == kAcross,
          .inward = inward,
          .length = length,
          .first_along = low_side(mask, 1 - axis) + edge_length / 2 - half,
          .first_across = axis == kAcross ? outside + slant : outside - slant,
          .slope = -tangent,
          .positions = extent(mask.size(), axis) / 2,
          .dark_limit = static_cast<int>(std::min(limit, 2e9F))};
}

/// `scores` has one for each angle at each measured side.
ScanFindings::Skew judge(const DeskewSettings& settings, Rect mask, std::span<const float> angles,
                         std::span<const int> scores) {
  ScanFindings::Skew skew{.mask = box_of(mask)};
  float total = 0;
  int count = 0;
  for (int side = 0; side < 4; ++side) {
    if (!settings.edges[side]) continue;
    const auto own = scores.subspan(count++ * angles.size(), angles.size());
    const float angle = angles[std::ranges::max_element(own) - own.begin()];
    skew.edges[side] = side % 2 == kAcross ? angle : -angle;
    total += *skew.edges[side];
  }
  if (count == 0) return skew;
  skew.mean = total / static_cast<float>(count);
  float squares = 0;
  for (const std::optional<float>& angle : skew.edges) {
    if (angle) squares += (*angle - skew.mean) * (*angle - skew.mean);
  }
  skew.deviation = std::sqrt(squares);
  skew.edges_disagree = skew.deviation > radians(settings.deviation);
  return skew;
}

/// The mask is rotated as a picture of its own, with white around it.
void rotate(const Sheet& sheet, Rect mask, float angle) {
  const Rect on_sheet = overlap(mask, sheet.pixels.bounds());
  if (on_sheet.empty()) return;
  const Point corner{on_sheet.left - mask.left, on_sheet.top - mask.top};
  const Payload rotated = sheet.ops.create(on_sheet.size(), sheet.pixels.channels);
  const float cosine = std::cos(-angle);
  sheet.ops.warp({.pixels = sheet.part(on_sheet), .corner = corner, .size = mask.size()},
                 {.center_x = static_cast<float>(mask.width()) / 2,
                  .center_y = static_cast<float>(mask.height()) / 2,
                  .scale_x = cosine,
                  .scale_y = cosine,
                  .sine = std::sin(-angle),
                  .interpolation = sheet.settings.interpolation},
                 raster_of(rotated), corner);
  sheet.paste(raster_of(rotated), {on_sheet.left, on_sheet.top});
}

}  // namespace

Task deskew(Sheet& sheet) {
  const DeskewSettings& settings = sheet.settings.deskew;
  const std::vector<float> angles = trial_angles(settings);
  int length = settings.size;
  for (const Rect mask : sheet.masks) {
    if (mask.empty()) continue;
    std::vector<EdgeProbe> probes;
    for (int side = 0; side < 4; ++side) {
      if (!settings.edges[side]) continue;
      for (const float angle : angles) {
        probes.push_back(make_probe(mask, side, angle, settings.depth, length));
      }
    }
    std::span<const int> scores;
    if (!probes.empty()) {
      scores = sheet.ops.score_edges(sheet.pixels, mask, probes);
      co_await sheet.measured();
    }
    const ScanFindings::Skew skew = judge(settings, mask, angles, scores);
    sheet.findings.skews.push_back(skew);
    if (!skew.edges_disagree && skew.mean != 0) rotate(sheet, mask, skew.mean);
  }
}

}  // namespace framelane::scan
