#include "modules/scan/restore/line_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "modules/scan/restore/median.h"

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
/// In letter heights.
constexpr int kNarrowestColumn = 16;
/// A strip is blank, but for a heading perhaps, with this share of the spots of the fullest.
constexpr double kBlankStrip = 0.1;

struct Bounds {
  Spot centre;
  double width = 0;
  double diagonal = 0;
};

Bounds bounds_of(std::span<const Spot> spots) {
  Spot low = spots.front();
  Spot high = low;
  for (const Spot spot : spots) {
    low = {std::min(low.x, spot.x), std::min(low.y, spot.y)};
    high = {std::max(high.x, spot.x), std::max(high.y, spot.y)};
  }
  return {{(low.x + high.x) / 2, (low.y + high.y) / 2},
          high.x - low.x,
          std::hypot(high.x - low.x, high.y - low.y)};
}

class Projection {
 public:
  Projection(std::span<const Spot> spots, double bin)
      : spots_(spots),
        bounds_(bounds_of(spots)),
        bin_(bin),
        bins_(static_cast<size_t>(bounds_.diagonal / bin) + 2 * kSpareBins) {}

  /// The energy of the profile's steps, which the outline of a block of text hardly adds to.
  double sharpness(double angle) {
    std::ranges::fill(bins_, 0.0F);
    const auto down = static_cast<float>(std::cos(angle) / bin_);
    const auto across = static_cast<float>(std::sin(angle) / bin_);
    const float middle = static_cast<float>(bins_.size()) / 2;
    const Spot centre = bounds_.centre;
    for (const Spot spot : spots_) {
      const float place = middle + (spot.y - centre.y) * down - (spot.x - centre.x) * across;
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

 private:
  static constexpr size_t kSpareBins = 6;

  std::span<const Spot> spots_;
  Bounds bounds_;
  double bin_;
  std::vector<float> bins_;
};

/// The sharpness of all `parts` at `steps` angles to either side of `angle`, and at it.
std::vector<double> sweep(std::span<const std::span<const Spot>> parts, double bin, double angle,
                          double step, int steps) {
  std::vector<double> scores(2 * steps + 1);
  for (const std::span<const Spot> spots : parts) {
    Projection projection(spots, bin);
    for (int at = -steps; at <= steps; ++at) {
      scores[at + steps] += projection.sharpness(angle + at * step);
    }
  }
  return scores;
}

/// Sorts `spots` into columns of text. The lines of one need not continue those of the next, and a
/// slightly wrong angle would make them seem to.
std::vector<std::vector<Spot>> columns_of(std::span<const Spot> spots, double angle,
                                          double letter_height) {
  const Bounds bounds = bounds_of(spots);
  const double across = std::cos(angle) / letter_height;
  const double down = std::sin(angle) / letter_height;
  const double middle = bounds.diagonal / letter_height / 2 + 1;
  const auto strip_of = [&](Spot spot) {
    return static_cast<size_t>(middle + (spot.x - bounds.centre.x) * across +
                               (spot.y - bounds.centre.y) * down);
  };
  std::vector<int> counts(static_cast<size_t>(2 * middle) + 1);
  for (const Spot spot : spots) ++counts[strip_of(spot)];

  const double blank = kBlankStrip * std::ranges::max(counts);
  std::vector<size_t> column_of_strip;
  size_t column = 0;
  int width = 0;
  for (const int count : counts) {
    if (count > blank) {
      ++width;
    } else if (width >= kNarrowestColumn) {
      ++column;
      width = 0;
    }
    column_of_strip.push_back(column);
  }
  std::vector<std::vector<Spot>> columns(column + 1);
  for (const Spot spot : spots) columns[column_of_strip[strip_of(spot)]].push_back(spot);
  std::erase_if(columns, [](const std::vector<Spot>& found) { return found.empty(); });
  return columns;
}

/// Where the scores peak, in steps from the middle one, by a parabola through the best three.
double peak_offset(const std::vector<double>& scores) {
  const auto best = std::ranges::max_element(scores);
  const auto middle = scores.begin() + std::ssize(scores) / 2;
  const auto offset = static_cast<double>(best - middle);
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
  const std::array parts{spots.first(std::min(wanted, spots.size()))};
  const std::vector<double> scores = sweep(parts, bin, 0, step, static_cast<int>(kSweep / step));

  const double angle = peak_offset(scores) * step;
  const double best = std::ranges::max(scores);
  const auto near_best = std::ranges::count_if(scores, [&](double s) { return s >= 0.9 * best; });
  return {angle, static_cast<double>(near_best + 1) * step / 2, best / median_of(scores)};
}

double refine_line_direction(std::span<const Spot> spots, double letter_height,
                             const LineDirection& rough) {
  const std::vector<std::vector<Spot>> columns = columns_of(spots, rough.angle, letter_height);
  const std::vector<std::span<const Spot>> parts(columns.begin(), columns.end());
  const double finest = std::max(0.7, letter_height / kFineBins);
  double angle = rough.angle;
  double bin = letter_height / kRoughBins;
  double step = 2 * rough.uncertainty / kStepsEachWay;
  for (int round = 0; round < kRefinements; ++round) {
    bin = std::max(finest, bin / 2);
    angle += step * peak_offset(sweep(parts, bin, angle, step, kStepsEachWay));
    step /= 2;
  }
  const auto sharpness = [&](double at) { return sweep(parts, bin, at, 0, 0).front(); };
  return sharpness(angle) >= kLeastGain * sharpness(0) ? angle : 0;
}

}  // namespace framelane::scan
