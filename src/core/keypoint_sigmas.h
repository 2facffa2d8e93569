// The sigmas of OKS: how far each keypoint may stray, as a fraction of its object's size.
#pragma once

namespace framelane {

inline constexpr double kCocoSigmas[] = {0.026, 0.025, 0.025, 0.035, 0.035, 0.079,
                                         0.079, 0.072, 0.072, 0.062, 0.062, 0.107,
                                         0.107, 0.087, 0.087, 0.089, 0.089};
/// For every keypoint of another skeleton.
inline constexpr double kOtherSigma = 0.05;

}  // namespace framelane
