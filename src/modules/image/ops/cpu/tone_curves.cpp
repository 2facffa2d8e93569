#include "modules/image/ops/cpu/tone_curves.h"

#include <cmath>
#include <numbers>

#include "modules/image/ops/fragments/tone_fragment.h"

namespace framelane::ops::cpu {
namespace {

/// Interpolates at Chebyshev's nodes, which spreads the error evenly.
Polynomial fit(float low, float high, float (*curve)(float)) {
  constexpr int kTerms = Polynomial::kTerms;
  std::array<double, kTerms> nodes{};
  std::array<double, kTerms> terms{};
  for (int i = 0; i < kTerms; ++i) {
    nodes[i] = std::cos(std::numbers::pi * (i + 0.5) / kTerms);
    terms[i] = curve(static_cast<float>(low + (high - low) * (nodes[i] + 1) / 2));
  }
  // Newton's divided differences, then his form multiplied out.
  for (int order = 1; order < kTerms; ++order) {
    for (int i = kTerms - 1; i >= order; --i) {
      terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
    }
  }
  for (int order = kTerms - 2; order >= 0; --order) {
    for (int i = order; i + 1 < kTerms; ++i) terms[i] -= nodes[order] * terms[i + 1];
  }
  Polynomial result{low, high};
  for (int i = 0; i < kTerms; ++i) result.coefficients[i] = static_cast<float>(terms[i]);
  return result;
}

float squared(float value) { return value * value; }
float fourth_power(float value) { return squared(squared(value)); }
float fourth_root(float value) { return std::sqrt(std::sqrt(value)); }

}  // namespace

const ToneCurves& tone_curves() {
  using namespace kernel;
  // Anything darker is far below the first level of an 8-bit result.
  constexpr float kDarkestPqRoot = 0.01F;
  static const ToneCurves curves{
      .pq = fit(kDarkestPqRoot, 1, [](float x) { return fourth_root(pq_to_light(squared(x))); }),
      .hlg = fit(kHlgSquareLawEnd, 1, hlg_to_scene),
      .hlg_gain = fit(0.2F, 1, [](float x) { return hlg_gain(squared(fourth_power(x))); }),
      .roll_off = fit(fourth_root(pq_to_light(kKneeLevel)), fourth_root(kPeakLight),
                      [](float x) { return roll_off_gain(fourth_power(x)); }),
      .srgb = fit(fourth_root(kSrgbStraightEnd), 1,
                  [](float x) { return light_to_srgb(fourth_power(x)); })};
  return curves;
}

}  // namespace framelane::ops::cpu
