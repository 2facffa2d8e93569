#include "modules/scan/restore/skew.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "modules/scan/restore/letter_chains.h"
#include "modules/scan/restore/line_search.h"

namespace framelane::scan {
namespace {

constexpr size_t kMostSpots = 40'000;
constexpr double kLeastContrast = 3;
/// Letters in chains: the fewest, their least share of all, and enough whatever else is there.
constexpr int kFewestChained = 8;
constexpr double kLeastChainedShare = 0.1;
constexpr int kPlentyChained = 100;
constexpr double kLargestDisagreement = 1 * kDegree;
constexpr double kShortestRuleMm = 30;

/// Letters as read in one direction. For lines that run down the page, x and y are swapped.
struct Lettering {
  std::vector<Spot> feet;  ///< A sample of the pixels with no ink below them.
  std::vector<Rect> boxes;
  LineDirection direction;
};

/// Keeps a random sample, in random order, the same on every run. Each spot moves at random within
/// its pixel, or else the pixel rows themselves would look like perfectly straight lines.
void sample(std::vector<Spot>& spots) {
  std::minstd_rand random;
  const size_t kept = std::min(kMostSpots, spots.size());
  for (size_t at = 0; at < kept; ++at) {
    std::swap(spots[at], spots[at + random() % (spots.size() - at)]);
    spots[at].y += static_cast<float>(random()) / static_cast<float>(std::minstd_rand::max());
  }
  spots.resize(kept);
}

Spot spot_at(int x, int y) { return {static_cast<float>(x), static_cast<float>(y)}; }

/// Fills in the boxes and all the feet of the marks that are `wanted`.
template <class Wanted>
void collect(const Marks& marks, const Wanted& wanted, Lettering& across, Lettering& down) {
  std::vector<uint8_t> taken;
  for (const Mark& mark : marks.marks) {
    taken.push_back(wanted(mark) ? 1 : 0);
    if (taken.back() == 0) continue;
    across.boxes.push_back(mark.box);
    down.boxes.push_back({mark.box.top, mark.box.left, mark.box.bottom, mark.box.right});
  }
  for (const MarkRun& run : marks.runs) {
    if (taken[run.mark] == 0) continue;
    // Where the scan cuts letters off, they line up with it and not with each other.
    if (run.right + 1 < marks.plane.width) down.feet.push_back(spot_at(run.y, run.right));
    if (run.y + 1 == marks.plane.height) continue;
    for (int x = run.left; x <= run.right; ++x) {
      if (!marks.plane.test(x, run.y + 1)) across.feet.push_back(spot_at(x, run.y));
    }
  }
}

bool is_text(const Lettering& lettering, double letter_height) {
  if (lettering.direction.contrast < kLeastContrast) return false;
  const int chained =
      count_chained_letters(lettering.boxes, lettering.direction.angle, letter_height);
  const auto share = static_cast<int>(kLeastChainedShare * std::ssize(lettering.boxes));
  return chained >= std::clamp(share, kFewestChained, kPlentyChained);
}

/// Straightening one of two facing pages could make the other worse.
bool halves_disagree(const std::vector<Spot>& feet, int width, double letter_height) {
  std::vector<Spot> left;
  std::vector<Spot> right;
  for (const Spot foot : feet)
    (2 * foot.x < static_cast<float>(width) ? left : right).push_back(foot);
  const LineDirection one = find_line_direction(left, letter_height);
  const LineDirection other = find_line_direction(right, letter_height);
  return std::min(one.contrast, other.contrast) >= kLeastContrast &&
         std::abs(one.angle - other.angle) >
             std::max(kLargestDisagreement, one.uncertainty + other.uncertainty);
}

/// A stamp or a slanted label is no reason to tilt a frame or a drawing that is level. What touches
/// a side may be the scanner's, and does not count.
bool rules_are_level(const Marks& marks, Resolution resolution, size_t letter_feet,
                     double letter_height) {
  const auto is_rule = [&](const Mark& mark) {
    return mark.longer_side() >= resolution.pixels(kShortestRuleMm) && mark.box.left > 0 &&
           mark.box.top > 0 && mark.box.right + 1 < marks.plane.width &&
           mark.box.bottom + 1 < marks.plane.height;
  };
  Lettering across;
  Lettering down;
  collect(marks, is_rule, across, down);
  if (across.feet.size() < letter_feet) return false;
  sample(across.feet);
  const LineDirection rules = find_line_direction(across.feet, letter_height);
  return rules.contrast >= kLeastContrast && std::abs(rules.angle) <= kLargestDisagreement / 2;
}

}  // namespace

std::optional<double> find_skew(const Marks& marks, Resolution resolution) {
  const LetterSizes letters = measure_letters(marks, resolution);
  if (letters.count < size_t{kFewestChained}) return std::nullopt;
  const double height = letters.median_height;
  Lettering across;
  Lettering down;
  collect(
      marks, [&](const Mark& mark) { return is_letter(mark, resolution); }, across, down);
  for (Lettering* lettering : {&across, &down}) {
    sample(lettering->feet);
    lettering->direction = find_line_direction(lettering->feet, height);
  }

  const bool is_sideways = down.direction.contrast > across.direction.contrast;
  const Lettering& best = is_sideways ? down : across;
  if (!is_text(best, height)) return std::nullopt;
  const bool may_be_a_spread = !is_sideways && marks.plane.width > marks.plane.height;
  if (may_be_a_spread && halves_disagree(best.feet, marks.plane.width, height)) return std::nullopt;
  const double angle = refine_line_direction(best.feet, height, best.direction);
  const bool may_be_a_label =
      std::ssize(best.boxes) < kPlentyChained && std::abs(angle) > kLargestDisagreement;
  if (may_be_a_label && rules_are_level(marks, resolution, best.feet.size(), height)) {
    return std::nullopt;
  }
  return is_sideways ? 0 - angle : angle;
}

}  // namespace framelane::scan
