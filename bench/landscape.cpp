#include "landscape.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace framelane::bench {
namespace {

constexpr int kWidth = 1920;
constexpr int kHeight = 1080;
constexpr int kShore = 760;
constexpr int kRidges = 4;

using Colour = std::array<double, 3>;

struct Palette {
  Colour zenith;
  Colour horizon;
  Colour sun;
  Colour land;
};

constexpr std::array<Palette, 4> kPalettes{{
    {{38, 52, 110}, {232, 140, 84}, {255, 232, 180}, {30, 22, 44}},
    {{36, 92, 168}, {168, 196, 208}, {250, 246, 226}, {18, 54, 40}},
    {{46, 34, 92}, {208, 118, 136}, {255, 220, 196}, {20, 20, 50}},
    {{40, 96, 124}, {222, 186, 116}, {255, 244, 200}, {40, 40, 26}},
}};

Colour mix(const Colour& from, const Colour& to, double share) {
  share = std::clamp(share, 0.0, 1.0);
  return {std::lerp(from[0], to[0], share), std::lerp(from[1], to[1], share),
          std::lerp(from[2], to[2], share)};
}

/// From -1 to 1, and unrelated to its neighbours.
double white_noise(unsigned seed, unsigned x, unsigned y) {
  unsigned bits = seed * 0x9E3779B9U + x * 0x85EBCA6BU + y * 0xC2B2AE35U;
  bits = (bits ^ (bits >> 16)) * 0x7FEB352DU;
  bits = (bits ^ (bits >> 15)) * 0x846CA68BU;
  return (bits ^ (bits >> 16)) / 2147483648.0 - 1;
}

/// White noise at whole coordinates, which are not negative, and smooth between them.
double smooth_noise(unsigned seed, double x, double y) {
  const auto ease = [](double t) { return t * t * (3 - 2 * t); };
  const auto left = static_cast<unsigned>(x);
  const auto top = static_cast<unsigned>(y);
  const auto along = [&](unsigned row) {
    const double start = white_noise(seed, left, row);
    return start + (white_noise(seed, left + 1, row) - start) * ease(x - left);
  };
  const double above = along(top);
  return above + (along(top + 1) - above) * ease(y - top);
}

double fractal_noise(unsigned seed, double x, double y, int octaves) {
  double sum = 0;
  for (int octave = 0; octave < octaves; ++octave) {
    const double scale = 1 << octave;
    sum += smooth_noise(seed * 16 + octave, x * scale, y * scale) / scale;
  }
  return sum / 2;
}

class Scene {
 public:
  explicit Scene(unsigned seed) : seed_(seed * 8), palette_(kPalettes[seed % kPalettes.size()]) {}

  void paint_above_shore(Picture& picture) const {
    for (int x = 0; x < kWidth; ++x) {
      std::array<double, kRidges> crests{};
      for (int ridge = 0; ridge < kRidges; ++ridge) {
        crests[ridge] =
            440 + 85 * ridge + (230 - 40 * ridge) * fractal_noise(seed_ + ridge, x / 420.0, 0, 8);
      }
      for (int y = 0; y < kShore; ++y) {
        int ridge = kRidges - 1;
        while (ridge >= 0 && y < crests[ridge]) --ridge;
        const Colour colour = ridge < 0 ? sky(x, y) : slope(x, y, ridge, y - crests[ridge]);
        std::transform(colour.begin(), colour.end(), picture.at(x, y), to_sample);
      }
    }
  }

  void paint_lake(Picture& picture) const {
    for (int y = kShore; y < kHeight; ++y) {
      const int depth = y - kShore;
      for (int x = 0; x < kWidth; ++x) {
        const double ripple =
            fractal_noise(seed_ + 4, x / 70.0, depth / 4.0, 2) * (4 + depth / 9.0);
        const uint8_t* above =
            picture.at(std::clamp<int>(x + ripple, 0, kWidth - 1),
                       std::clamp<int>(kShore - depth * 1.9 + ripple, 0, kShore - 1));
        const Colour colour =
            mix({1.0 * above[0], 1.0 * above[1], 1.0 * above[2]}, palette_.zenith, 0.3);
        std::transform(colour.begin(), colour.end(), picture.at(x, y), to_sample);
      }
    }
  }

 private:
  Colour sky(int x, int y) const {
    const double from_sun = std::hypot(x - 960 - 600 * white_noise(seed_, 0, 1), y - 270);
    const double cloud = fractal_noise(seed_ + 5, x / 460.0, y / 90.0, 5);
    Colour colour = mix(palette_.zenith, palette_.horizon, y / 520.0);
    colour = mix(colour, palette_.sun, std::max(0.8 * std::exp(-from_sun / 170), 46 - from_sun));
    return mix(colour, mix(palette_.horizon, palette_.sun, 0.5), cloud * 1.2);
  }

  Colour slope(int x, int y, int ridge, double below_crest) const {
    const double rock = fractal_noise(seed_ + 6, (x + below_crest) / 40.0, y / 50.0, 5);
    const Colour haze = mix(palette_.zenith, palette_.horizon, 0.6);
    return mix(palette_.land, haze, 0.66 - 0.2 * ridge + below_crest / 900 + 0.13 * rock);
  }

  unsigned seed_;
  Palette palette_;
};

}  // namespace

Picture paint_landscape(unsigned seed, double grain) {
  Picture picture{kWidth, kHeight};
  const Scene scene(seed);
  scene.paint_above_shore(picture);
  scene.paint_lake(picture);
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const double detail = grain * fractal_noise(seed, x / 2.0, y / 2.0, 2);
      uint8_t* pixel = picture.at(x, y);
      for (int c = 0; c < 3; ++c) pixel[c] = to_sample(pixel[c] + detail);
    }
  }
  return picture;
}

}  // namespace framelane::bench
