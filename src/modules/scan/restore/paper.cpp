#include "modules/scan/restore/paper.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framelane::scan {
namespace {

constexpr double kSamples = 100'000;
/// Levels this near each other are the same paper.
constexpr int kGrain = 4;
/// Shares of the level of the lightest pixels, and of the paper's.
constexpr double kDarkestPaper = 0.7;
constexpr double kFaintestMark = 0.82;
constexpr double kLeastPaperShare = 0.35;

/// Successive rows start at different columns, so that no regular pattern is missed.
template <class Visit>
void for_each_sample(const Raster& page, const Visit& visit) {
  const int step = 1 + static_cast<int>(std::sqrt(1.0 * page.width * page.height / kSamples));
  for (int y = 0, row = 0; y < page.height; y += step, ++row) {
    for (int x = row % step; x < page.width; x += step) visit(x, y);
  }
}

int commonest_light_level(const Histogram& levels) {
  const auto weight = [&](int level) {
    return levels.count(level - kGrain, level + kGrain) + levels.count(level, level);
  };
  int best = levels.quantile(0.99);
  for (int level = static_cast<int>(best * kDarkestPaper); level <= kWhiteLevel; ++level) {
    if (weight(level) > weight(best)) best = level;
  }
  return best;
}

bool is_evident(const Histogram& levels, int level) {
  const int64_t near = levels.count(level - level / 10, level + level / 10);
  return static_cast<double>(near) >=
         kLeastPaperShare * static_cast<double>(levels.count(level * 2 / 5));
}

}  // namespace

int64_t Histogram::count(int from, int to) const {
  return std::accumulate(counts_.begin() + std::max(from, 0),
                         counts_.begin() + std::min(to, kWhiteLevel) + 1, int64_t{0});
}

int Histogram::quantile(double share, int to) const {
  const double wanted = share * static_cast<double>(count(0, to));
  int64_t seen = 0;
  for (int level = 0; level < to; ++level) {
    seen += counts_[level];
    if (seen > 0 && static_cast<double>(seen) >= wanted) return level;
  }
  return to;
}

Color MeanColor::color() const {
  Color mean = gray(kWhiteLevel);
  for (int channel = 0; channel < 3 && count_ > 0; ++channel) {
    mean.level[channel] = static_cast<Byte>((sums_[channel] + count_ / 2) / count_);
  }
  return mean;
}

Paper measure_paper(const Raster& page) {
  Histogram levels;
  for_each_sample(page, [&](int x, int y) { levels.add(level_at(page, x, y)); });
  const int level = commonest_light_level(levels);
  MeanColor mean;
  for_each_sample(page, [&](int x, int y) {
    if (std::abs(level_at(page, x, y) - level) <= kGrain) mean.add(page, x, y);
  });
  const int faint = static_cast<int>(level * kFaintestMark);
  const int darkest = levels.quantile(0.05, faint);
  return {.color = mean.color(),
          .level = level,
          .faint = faint,
          .ink = std::min(faint, (level + darkest) / 2),
          .is_evident = is_evident(levels, level)};
}

}  // namespace framelane::scan
