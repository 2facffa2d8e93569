#include "modules/scan/restore/sauvola.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace framelane::scan {
namespace {

constexpr float kFullDeviation = 128;

/// The mean and variance of the window around each pixel of a row, by running sums.
class Windows {
 public:
  Windows(int width, int radius)
      : means(width),
        variances(width),
        radius_(radius),
        sums_(width + 2 * radius + 1),
        squares_(sums_.size()),
        inverse_widths_(width) {
    for (int x = 0; x < width; ++x) {
      inverse_widths_[x] = 1.0 / (lesser(x + radius, width - 1) - greater(x - radius, 0) + 1);
    }
  }

  /// `sign` is 1 for a row that enters the windows, and -1 for one that leaves.
  void count_row(const Byte* row, int sign) {
    int32_t* sums = sums_.data() + radius_;
    int32_t* squares = squares_.data() + radius_;
    const size_t width = means.size();
    for (size_t x = 0; x < width; ++x) {
      const int level = row[x];
      sums[x] += sign * level;
      squares[x] += sign * level * level;
    }
    rows_ += sign;
  }

  void measure() {
    int64_t sum = 0;
    int64_t square = 0;
    for (int x = 0; x < 2 * radius_; ++x) {
      sum += sums_[x];
      square += squares_[x];
    }
    const double inverse_rows = 1.0 / rows_;
    for (size_t x = 0; x < means.size(); ++x) {
      sum += sums_[x + 2 * radius_];
      square += squares_[x + 2 * radius_];
      const double inverse_area = inverse_widths_[x] * inverse_rows;
      const double mean = static_cast<double>(sum) * inverse_area;
      means[x] = static_cast<float>(mean);
      variances[x] = static_cast<float>(static_cast<double>(square) * inverse_area - mean * mean);
      sum -= sums_[x];
      square -= squares_[x];
    }
  }

  std::vector<float> means;
  std::vector<float> variances;

 private:
  int radius_;
  int rows_ = 0;
  /// Down each column, with `radius_` empty columns at either end.
  std::vector<int32_t> sums_;
  std::vector<int32_t> squares_;
  std::vector<double> inverse_widths_;
};

void threshold_row(const Byte* row, const float* means, const float* variances, int width, float k,
                   float black, Byte* target) {
  for (int x = 0; x < width; ++x) {
    const float deviation = std::sqrt(std::abs(variances[x]));
    const float limit = means[x] * (1 + k * (deviation / kFullDeviation - 1));
    target[x] = static_cast<float>(row[x]) <= std::max(limit, black) ? 0 : kWhiteLevel;
  }
}

}  // namespace

void binarize_sauvola(const Raster& page, const Raster& target, int radius, double k, int black) {
  Windows windows(page.width, radius);
  for (int y = 0; y < lesser(radius, page.height); ++y) windows.count_row(page.at(0, y), 1);
  for (int y = 0; y < page.height; ++y) {
    if (y + radius < page.height) windows.count_row(page.at(0, y + radius), 1);
    windows.measure();
    threshold_row(page.at(0, y), windows.means.data(), windows.variances.data(), page.width,
                  static_cast<float>(k), static_cast<float>(black), target.at(0, y));
    if (y >= radius) windows.count_row(page.at(0, y - radius), -1);
  }
}

}  // namespace framelane::scan
