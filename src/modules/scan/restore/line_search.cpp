#include "modules/scan/restore/line_search.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace framelane::scan {
namespace {

constexpr double kSweep = 45 * kDegree;
constexpr double kLongestStep = 0.5 * kDegree;
constexpr double kShortestStep = 0.04 * kDegree;
/// Bins in the height of a letter.
constexpr double kRoughBins = 2.5;
constexpr double kFineBins = 16;
constexpr size_t kFewestRoughSpots = 3000;
constexpr size_t kRoughSpotsPerBin = 8;
constexpr int kRefinements = 4;
constexpr int kStepsEachWay = 3;
/// A turn must make the lines this many times sharper, or it is within the error of measuring.
constexpr double kLeastGain = 1.08;

struct Bounds {
  Spot centre;
  double width = 0;
  double diagonal = 0;
};

Bounds bounds_of(std::span<const Spot> spots) {
  const auto [left, right] = std::ranges::minmax(spots, {}, &Spot::x);
  const auto [top, bottom] = std::ranges::minmax(spots, {}, &Spot::y);
  return {{(left.x + right.x) / 2, (top.y + bottom.y) / 2},
          right.x - left.x,
          std::hypot(right.x - left.x, bottom.y - top.y)};
}

class Projection {
 public:
  Projection(std::span<const Spot> spots, const Bounds& bounds, double bin)
      : spots_(spots),
        centre_(bounds.centre),
        bin_(bin),
        bins_(static_cast<size_t>(bounds.diagonal / bin) + 2 * kSpareBins) {}

  /// The energy of the profile's steps, which the outline of a block of text hardly adds to.
  double sharpness(double angle) {
    std::ranges::fill(bins_, 0.0F);
    const auto down = static_cast<float>(std::cos(angle) / bin_);
    const auto across = static_cast<float>(std::sin(angle) / bin_);
    const float middle = static_cast<float>(bins_.size()) / 2;
    for (const Spot spot : spots_) {
      const float place = middle + (spot.y - centre_.y) * down - (spot.x - centre_.x) * across;
      const int bin = static_cast<int>(place);
      const float share = place - static_cast<float>(bin);
      bins_[bin] += 1 - share;
      bins_[bin + 1] += share;
    }
    double energy = 0;
    for (size_t bin = 3; bin < bins_.size(); ++bin) {
      // Taken in pairs, the bins give the same energy wherever a line falls among them.
      const double step = bins_[bin] + bins_[bin - 1] - bins_[bin - 2] - bins_[bin - 3];
      energy += step * step;
    }
    return energy;
  }

  /// At `steps` angles to either side of `angle`, and at it.
  std::vector<double> sweep(double angle, double step, int steps) {
    std::vector<double> scores;
    for (int at = -steps; at <= steps; ++at) scores.push_back(sharpness(angle + at * step));
    return scores;
  }

 private:
  static constexpr size_t kSpareBins = 6;

  std::span<const Spot> spots_;
  Spot centre_;
  double bin_;
  std::vector<float> bins_;
};

/// Where the scores peak, in steps from the middle one, by a parabola through the best three.
double peak_offset(const std::vector<double>& scores) {
  const auto best = std::ranges::max_element(scores);
  const auto offset = static_cast<double>(best - scores.begin() - std::ssize(scores) / 2);
  if (best == scores.begin() || best + 1 == scores.end()) return offset;
  return offset + (best[1] - best[-1]) / (2 * (2 * *best - best[-1] - best[1]));
}

}  // namespace

LineDirection find_line_direction(std::span<const Spot> spots, double letter_height) {
  if (spots.empty()) return {};
  const Bounds bounds = bounds_of(spots);
  const double bin = std::max(1.0, letter_height / kRoughBins);
  const double step = std::clamp(1.5 * bin / (bounds.width + 1), kShortestStep, kLongestStep);
  const size_t wanted =
      std::max(kFewestRoughSpots, kRoughSpotsPerBin * static_cast<size_t>(bounds.diagonal / bin));
  std::vector<double> scores = Projection(spots.first(std::min(wanted, spots.size())), bounds, bin)
                                   .sweep(0, step, static_cast<int>(kSweep / step));

  const double angle = peak_offset(scores) * step;
  const double best = std::ranges::max(scores);
  const auto near_best = std::ranges::count_if(scores, [&](double s) { return s >= 0.9 * best; });
  const auto typical = scores.begin() + std::ssize(scores) / 2;
  std::ranges::nth_element(scores, typical);
  return {angle, static_cast<double>(near_best + 1) * step / 2, best / *typical};
}

double refine_line_direction(std::span<const Spot> spots, double letter_height,
                             const LineDirection& rough) {
  const Bounds bounds = bounds_of(spots);
  const double finest = std::max(0.7, letter_height / kFineBins);
  double angle = rough.angle;
  double bin = letter_height / kRoughBins;
  double step = 2 * rough.uncertainty / kStepsEachWay;
  for (int round = 0; round < kRefinements; ++round) {
    bin = std::max(finest, bin / 2);
    angle += step * peak_offset(Projection(spots, bounds, bin).sweep(angle, step, kStepsEachWay));
    step /= 2;
  }
  Projection projection(spots, bounds, bin);
  return projection.sharpness(angle) >= kLeastGain * projection.sharpness(0) ? angle : 0;
}

}  // namespace framelane::scan
