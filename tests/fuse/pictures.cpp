#include "fuse/pictures.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

namespace framelane::testing {
namespace {

int samples_in_row(const ImageFormat& format, int plane) {
  return static_cast<int>(format.row_bytes(plane)) / info(format.pixels).sample_bytes();
}

/// A row's samples in 8-bit levels, premultiplied.
std::vector<double> levels_of(const ImageView& image, int plane, int y) {
  const PixelFormatInfo& about = info(image.format.pixels);
  const int bytes = about.sample_bytes();
  const double largest = ((1 << about.bits) - 1) << about.unused_low_bits;
  std::vector<double> levels(samples_in_row(image.format, plane));
  for (size_t i = 0; i < levels.size(); ++i) {
    uint16_t sample = image.planes[plane].row(y)[i * bytes];
    if (bytes == 2) std::memcpy(&sample, image.planes[plane].row(y) + 2 * i, 2);
    levels[i] = sample * 255 / largest;
  }
  for (size_t i = 0; about.has_alpha() && i < levels.size(); ++i) {
    if (i % 4 != 3) levels[i] *= levels[i | 3] / 255;
  }
  return levels;
}

template <class Visit>
void for_each_difference(const ImageView& a, const ImageView& b, Visit visit) {
  for (int plane = 0; plane < info(a.format.pixels).plane_count; ++plane) {
    for (int y = 0; y < a.format.plane_height(plane); ++y) {
      const std::vector<double> ours = levels_of(a, plane, y);
      const std::vector<double> theirs = levels_of(b, plane, y);
      for (size_t i = 0; i < ours.size(); ++i) visit(std::abs(ours[i] - theirs[i]));
    }
  }
}

}  // namespace

int between(Random& random, int low, int high) {
  return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
}

Payload noise(const ImageFormat& format, Random& random) {
  const PixelFormatInfo& about = info(format.pixels);
  const int largest = (1 << about.bits) - 1;
  Payload picture = Payload::allocate(format, host_pool());
  for (int plane = 0; plane < about.plane_count; ++plane) {
    const int count = samples_in_row(format, plane);
    for (int y = 0; y < format.plane_height(plane); ++y) {
      uint8_t* row = picture.planes[plane].row(y);
      for (int i = 0; i < count; ++i) {
        const int value =
            std::clamp(between(random, -largest / 6, largest + largest / 6), 0, largest);
        const auto wide = static_cast<uint16_t>(value << about.unused_low_bits);
        if (about.bits == 8) row[i] = static_cast<uint8_t>(value);
        if (about.bits > 8) std::memcpy(row + 2 * i, &wide, 2);
      }
    }
  }
  return picture;
}

Payload waves(const ImageFormat& format, int phase) {
  const int channels = info(format.pixels).channels;
  Payload picture = Payload::allocate(format, host_pool());
  std::vector<float> across(format.row_bytes(0));
  for (int x = 0; x < format.width; ++x) {
    for (int c = 0; c < channels; ++c)
      across[x * channels + c] = std::sin(x / 40.0 + 2 * c + phase);
  }
  for (int y = 0; y < format.height; ++y) {
    const float middle = 128 + 40 * std::cos(y / 30.0 + 3 * phase);
    std::ranges::transform(across, picture.planes[0].row(y),
                           [&](float wave) { return static_cast<uint8_t>(middle + 60 * wave); });
  }
  return picture;
}

double largest_difference(const ImageView& a, const ImageView& b) {
  if (a.format != b.format) return std::numeric_limits<double>::infinity();
  double largest = 0;
  for_each_difference(a, b, [&](double difference) { largest = std::max(largest, difference); });
  return largest;
}

double psnr(const ImageView& a, const ImageView& b) {
  if (a.format != b.format) return 0;
  double squares = 0;
  for_each_difference(a, b, [&](double difference) { squares += difference * difference; });
  return 10 * std::log10(255.0 * 255 * a.format.packed_bytes() / std::max(squares, 1e-9));
}

}  // namespace framelane::testing
