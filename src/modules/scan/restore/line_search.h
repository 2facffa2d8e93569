// Finds the direction in which points line up, by projecting them.
#pragma once

#include <numbers>
#include <span>

namespace framelane::scan {

inline constexpr double kDegree = std::numbers::pi / 180;

struct Spot {
  float x = 0;
  float y = 0;
};

/// Angles are in radians, clockwise from the x axis.
struct LineDirection {
  double angle = 0;
  double uncertainty = 0;  ///< How far to either side the best angle may lie.
  double contrast = 0;     ///< How many times sharper the lines are than at a typical angle.
};

/// Looks up to 45 degrees either way, so that lines out of the caller's range are known as such.
/// `spots` are in random order, and are the feet of letters `letter_height` high.
LineDirection find_line_direction(std::span<const Spot> spots, double letter_height);

/// The exact angle near `rough`; zero if the lines are as sharp without turning.
double refine_line_direction(std::span<const Spot> spots, double letter_height,
                             const LineDirection& rough);

}  // namespace framelane::scan
