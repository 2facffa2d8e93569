// High dynamic range to standard. Light is in units of BT.2408's reference white, 203 cd/m2.
#ifndef FRAMELANE_TONE_FRAGMENT_H
#define FRAMELANE_TONE_FRAGMENT_H

#include "modules/image/ops/fragments/color_fragment.h"

namespace framelane::kernel {

/// Of the display that HLG is rendered for, and that PQ is taken to be graded on.
constexpr float kPeakLight = 1000.0F / 203;
constexpr float kFaintestLight = 1e-12F;

// The constants of BT.2100.
constexpr float kPqLight = 10000.0F / 203;
constexpr float kPqM1 = 2610.0F / 16384;
constexpr float kPqM2 = 2523.0F / 32;
constexpr float kPqC1 = 3424.0F / 4096;
constexpr float kPqC2 = 2413.0F / 128;
constexpr float kPqC3 = 2392.0F / 128;
constexpr float kHlgA = 0.17883277F;
constexpr float kHlgB = 0.28466892F;
constexpr float kHlgC = 0.55991073F;
constexpr float kHlgGamma = 1.2F;
constexpr float kHlgSquareLawEnd = 0.5F;

constexpr float kSrgbStraightEnd = 0.0031308F;
constexpr float kSrgbSlope = 12.92F;

// The PQ levels of kPeakLight and of the reference white, and BT.2390's knee for them.
constexpr float kPeakLevel = 0.7518271F;
constexpr float kWhiteLevel = 0.5806889F;
constexpr float kKneeLevel = 1.5F * kWhiteLevel - 0.5F * kPeakLevel;

/// `base` is not negative.
FL_FN float power(float base, float exponent) {
#ifdef __CUDACC__
  return __powf(base, exponent);
#else
  return powf(base, exponent);
#endif
}

FL_FN float pq_to_light(float level) {
  const float root = power(level, 1 / kPqM2);
  return kPqLight * power(fmaxf(root - kPqC1, 0.0F) / fmaf(-kPqC3, root, kPqC2), 1 / kPqM1);
}

FL_FN float light_to_pq(float light) {
  const float root = power(light * (1 / kPqLight), kPqM1);
  return power(fmaf(kPqC2, root, kPqC1) / fmaf(kPqC3, root, 1.0F), kPqM2);
}

/// To the light of the scene, from 0 to 1.
FL_FN float hlg_to_scene(float level) {
  if (level <= kHlgSquareLawEnd) return level * level * (1.0F / 3);
  return (expf((level - kHlgC) * (1 / kHlgA)) + kHlgB) * (1.0F / 12);
}

/// HLG's OOTF: what turns the light of a scene into that of the display.
FL_FN float hlg_gain(float scene_luminance) {
  return kPeakLight * power(scene_luminance, kHlgGamma - 1);
}

FL_FN float light_to_srgb(float light) {
  return light <= kSrgbStraightEnd ? kSrgbSlope * light : 1.055F * power(light, 1 / 2.4F) - 0.055F;
}

/// BT.2390's EETF as a gain: 1 up to a knee, then a spline in PQ levels that takes the peak to 1.
FL_FN float roll_off_gain(float light) {
  const float level = light_to_pq(light);
  if (level <= kKneeLevel) return 1;
  // With that knee, the Hermite spline is this cube.
  const float rest = saturate((kPeakLevel - level) * (1 / (kPeakLevel - kKneeLevel)));
  return pq_to_light(kWhiteLevel - (kWhiteLevel - kKneeLevel) * rest * rest * rest) / light;
}

struct ColorWeights {
  float red;
  float green;
  float blue;

  FL_FN float operator()(Pixel p) const { return red * p.c[0] + green * p.c[1] + blue * p.c[2]; }
};

FL_FN ColorWeights bt2020_luminance() { return {0.2627F, 0.6780F, 0.0593F}; }

FL_FN ColorWeights bt709_from_bt2020(int channel) {
  if (channel == 0) return {1.6604910F, -0.5876411F, -0.0728499F};
  if (channel == 1) return {-0.1245505F, 1.1328999F, -0.0083494F};
  return {-0.0181508F, -0.1005789F, 1.1187297F};
}

/// A colour that BT.709 lacks moves towards the grey of its luminance until it fits.
FL_FN Pixel into_bt709(Pixel light) {
  const float luminance = bt2020_luminance()(light);
  Pixel own{};
  FL_UNROLL
  for (int c = 0; c < 3; ++c) own.c[c] = bt709_from_bt2020(c)(light);
  const float lowest = fminf(fminf(own.c[0], own.c[1]), fminf(own.c[2], 0.0F));
  const float kept = luminance / fmaxf(luminance - lowest, kFaintestLight);
  FL_UNROLL
  for (int c = 0; c < 3; ++c) own.c[c] = (own.c[c] - lowest) * kept;
  return own;
}

/// From the R, G and B of PQ or HLG to those of sRGB. One gain for all three keeps the hue.
template <bool kPq>
FL_FN Pixel tone_map(Pixel p) {
  Pixel light{};
  FL_UNROLL
  for (int c = 0; c < 3; ++c) light.c[c] = kPq ? pq_to_light(p.c[c]) : hlg_to_scene(p.c[c]);
  if (!kPq) light = light * hlg_gain(bt2020_luminance()(light));
  light = into_bt709(light);
  const float gain = roll_off_gain(fmaxf(fmaxf(light.c[0], light.c[1]), light.c[2]));
  FL_UNROLL
  for (int c = 0; c < 3; ++c) p.c[c] = light_to_srgb(light.c[c] * gain);
  return p;
}

/// A whole conversion, since only a fragment's result need be in the output's format.
template <bool kPq, int kInputs, AlphaRule kRule>
struct ToneMap {
  MixChannels<kInputs, AlphaRule::Keep> to_rgb;
  MixChannels<3, kRule> from_rgb;

  FL_FN Pixel operator()(Pixel p) const { return from_rgb(tone_map<kPq>(to_rgb(p))); }
};

}  // namespace framelane::kernel

#endif
