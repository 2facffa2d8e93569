#include "modules/scan/restore/flatten.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace framelane::scan {
namespace {

constexpr double kCellMm = 2.5;
constexpr int kSmallestCell = 8;
constexpr int kSamplesEachWay = 8;
/// Shares of the paper's level: cells this light are paper for certain, and darker ones never.
constexpr float kCertainPaper = 0.95F;
constexpr float kDeepestShadow = 0.3F;
/// A shadow changes a channel by less than this share from cell to cell; a picture's border, more.
constexpr float kGentleChange = 0.1F;
/// Towards a book's fold, each change may instead be this many times the one before.
constexpr float kSteepening = 2;
/// Paper darker than this is in a shadow, and those come in from the sides. Else it is a picture.
constexpr float kDarkestStain = 0.85F;
constexpr int kSideZones = 8;

using Shade = std::array<float, 3>;

float level_of(const Shade& shade) { return (shade[0] + shade[1] + shade[2]) / 3; }

bool is_gentle(const Shade& from, const Shade& to) {
  return std::ranges::equal(
      from, to, [](float a, float b) { return std::abs(a - b) <= kGentleChange * std::max(a, b); });
}

/// The mean colour of the lighter part of `cell`, which leaves out the print.
Shade lighter_shade(const Raster& page, Rect cell) {
  std::array<Point, size_t{kSamplesEachWay} * kSamplesEachWay> points;
  std::array<int, points.size()> levels;
  for (size_t at = 0; at < points.size(); ++at) {
    const int column = static_cast<int>(at) % kSamplesEachWay;
    const int row = static_cast<int>(at) / kSamplesEachWay;
    points[at] = {cell.left + (2 * column + 1) * cell.width() / (2 * kSamplesEachWay),
                  cell.top + (2 * row + 1) * cell.height() / (2 * kSamplesEachWay)};
    levels[at] = level_at(page, points[at].x, points[at].y);
  }
  const int lightest = std::ranges::max(levels);
  MeanColor mean;
  for (size_t at = 0; at < points.size(); ++at) {
    if (levels[at] >= lightest - lightest / 8) mean.add(page, points[at].x, points[at].y);
  }
  const Color color = mean.color();
  Shade shade;
  std::ranges::copy(color.level, shade.begin());
  return shade;
}

/// The paper's colour in each cell of a grid.
class Background {
 public:
  Background(const Raster& page, const Paper& paper, int cell)
      : cell_(cell),
        columns_((page.width + cell - 1) / cell),
        rows_((page.height + cell - 1) / cell) {
    for (int y = 0; y < page.height; y += cell) {
      for (int x = 0; x < page.width; x += cell) {
        shades_.push_back(
            lighter_shade(page, overlap(rect_at({x, y}, {cell, cell}), page.bounds())));
      }
    }
    is_known_.resize(shades_.size());
    follow_paper(paper);
    forget_enclosed_darkness(paper);
    fill_in();
  }

  int rows() const { return rows_; }

  /// What to multiply each sample by, on the line through the middle of a row of cells.
  void gains_along(int row, const Raster& page, std::vector<float>& gains) const {
    gains.resize(size_t{1} * page.width * page.channels);
    const Shade* shades = &shades_[size_t{1} * std::clamp(row, 0, rows_ - 1) * columns_];
    for (int x = 0; x < page.width; ++x) {
      const float place = std::max(0.0F, (static_cast<float>(x) + 0.5F) / cell_ - 0.5F);
      const int column = static_cast<int>(place);
      for (int channel = 0; channel < page.channels; ++channel) {
        const float from = shades[column][channel];
        const float to = shades[lesser(column + 1, columns_ - 1)][channel];
        gains[x * page.channels + channel] =
            kFlatPaperLevel / std::max(1.0F, from + (to - from) * (place - column));
      }
    }
  }

 private:
  template <class Visit>
  void for_each_neighbour(int cell, const Visit& visit) const {
    if (cell % columns_ > 0) visit(cell - 1);
    if (cell % columns_ + 1 < columns_) visit(cell + 1);
    if (cell >= columns_) visit(cell - columns_);
    if (cell / columns_ + 1 < rows_) visit(cell + columns_);
  }

  /// From the `known` cells outwards, makes known each neighbour that `joins(from, cell)`.
  template <class Joins>
  void spread(std::vector<int> known, const Joins& joins) {
    for (size_t next = 0; next < known.size(); ++next) {
      const int from = known[next];
      for_each_neighbour(from, [&](int cell) {
        if (is_known_[cell] || !joins(from, cell)) return;
        is_known_[cell] = true;
        known.push_back(cell);
      });
    }
  }

  std::vector<int> known_cells() const {
    std::vector<int> known;
    for (int cell = 0; cell < std::ssize(shades_); ++cell) {
      if (is_known_[cell]) known.push_back(cell);
    }
    return known;
  }

  /// Marks the cells that certain paper leads to by gentle changes.
  void follow_paper(const Paper& paper) {
    Shade usual;
    std::ranges::copy(paper.color.level, usual.begin());
    for (size_t cell = 0; cell < shades_.size(); ++cell) {
      const Shade& shade = shades_[cell];
      is_known_[cell] = level_of(shade) >= kCertainPaper * paper.level && is_gentle(usual, shade);
    }
    const std::vector<int> certain = known_cells();
    if (certain.empty()) std::ranges::fill(shades_, usual);
    spread(certain, [&](int from, int cell) {
      return level_of(shades_[cell]) >= kDeepestShadow * paper.level &&
             (is_gentle(shades_[from], shades_[cell]) || continues_shadow(from, cell));
    });
  }

  bool continues_shadow(int from, int cell) const {
    const int before = 2 * from - cell;
    if (!is_near_a_side(cell) || before < 0 || before >= std::ssize(shades_)) return false;
    if (std::abs(before % columns_ - from % columns_) > 1 || !is_known_[before]) return false;
    const float level = level_of(shades_[from]);
    const float drop = level - level_of(shades_[cell]);
    return drop > 0 && drop <= kSteepening * (level_of(shades_[before]) - level);
  }

  bool is_near_a_side(int cell) const {
    const int column = cell % columns_;
    const int row = cell / columns_;
    return lesser(column, columns_ - 1 - column) <= columns_ / kSideZones ||
           lesser(row, rows_ - 1 - row) <= rows_ / kSideZones;
  }

  /// A soft picture has gentle changes too, but it has light paper all around it.
  void forget_enclosed_darkness(const Paper& paper) {
    std::vector<bool> is_doubtful(shades_.size());
    std::vector<int> shadows;
    for (int cell = 0; cell < std::ssize(shades_); ++cell) {
      if (!is_known_[cell] || level_of(shades_[cell]) >= kDarkestStain * paper.level) continue;
      is_known_[cell] = is_near_a_side(cell);
      is_doubtful[cell] = !is_known_[cell];
      if (is_known_[cell]) shadows.push_back(cell);
    }
    spread(shadows, [&](int, int cell) -> bool { return is_doubtful[cell]; });
  }

  /// Gives each other cell the mean of its known neighbours, nearest to the paper first.
  void fill_in() {
    spread(known_cells(), [&](int, int cell) {
      shades_[cell] = mean_around(cell);
      return true;
    });
  }

  Shade mean_around(int cell) const {
    Shade sum{};
    float count = 0;
    for_each_neighbour(cell, [&](int neighbour) {
      if (!is_known_[neighbour]) return;
      std::ranges::transform(sum, shades_[neighbour], sum.begin(), std::plus{});
      ++count;
    });
    for (float& channel : sum) channel /= count;
    return sum;
  }

  int cell_;
  int columns_;
  int rows_;
  std::vector<Shade> shades_;
  std::vector<bool> is_known_;
};

void scale_row(Byte* row, const float* upper, const float* lower, float down, size_t samples) {
  for (size_t at = 0; at < samples; ++at) {
    const float gain = upper[at] + (lower[at] - upper[at]) * down;
    row[at] = static_cast<Byte>(lesser(kWhiteLevel, static_cast<int>(row[at] * gain)));
  }
}

}  // namespace

void flatten_background(const Raster& page, const Paper& paper, Resolution resolution) {
  const int cell = greater(kSmallestCell, resolution.pixels(kCellMm));
  const Background background(page, paper, cell);
  std::vector<float> upper;
  std::vector<float> lower;
  background.gains_along(0, page, lower);
  for (int row = -1; row < background.rows(); ++row) {
    std::swap(upper, lower);
    background.gains_along(row + 1, page, lower);
    const int middle = row * cell + cell / 2;
    for (int y = greater(middle, 0); y < lesser(middle + cell, page.height); ++y) {
      scale_row(page.at(0, y), upper.data(), lower.data(), static_cast<float>(y - middle) / cell,
                upper.size());
    }
  }
}

}  // namespace framelane::scan
