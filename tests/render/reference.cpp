#include "reference.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace framelane::render::test {
namespace {

constexpr int kTolerance = 2;

/// Where one of R, G, B and A, or of Y, Cb and Cr, is stored.
struct Channel {
  int plane, offset, step;
  Size size;
};

std::vector<Channel> channels_of(const VideoFrame& frame) {
  const Size full = frame.size, half{full.width - full.width / 2, full.height - full.height / 2};
  switch (frame.layout) {
    case PixelLayout::Rgba:
      return {{0, 0, 4, full}, {0, 1, 4, full}, {0, 2, 4, full}, {0, 3, 4, full}};
    case PixelLayout::Yuv420p:
      return {{0, 0, 1, full}, {1, 0, 1, half}, {2, 0, 1, half}};
    case PixelLayout::Nv12:
      return {{0, 0, 1, full}, {1, 0, 2, half}, {1, 1, 2, half}};
  }
  return {};
}

template <class Value>
void paint(Picture& picture, const Value& value) {
  int index = 0;
  for (const Channel& channel : channels_of(picture.frame)) {
    for (int y = 0; y < channel.size.height; ++y) {
      uint8_t* row =
          picture.bytes[channel.plane].data() + y * picture.frame.planes[channel.plane].stride;
      for (int x = 0; x < channel.size.width; ++x) {
        row[x * channel.step + channel.offset] = value(index, x, y);
      }
    }
    ++index;
  }
}

/// Sample centres lie at whole coordinates.
double interpolate(const VideoFrame& frame, const Channel& channel, double x, double y) {
  const FramePlane& plane = frame.planes[channel.plane];
  const auto at = [&](int column, int row) {
    return plane
        .data[std::clamp(row, 0, channel.size.height - 1) * plane.stride +
              std::clamp(column, 0, channel.size.width - 1) * channel.step + channel.offset];
  };
  const int left = static_cast<int>(std::floor(x)), top = static_cast<int>(std::floor(y));
  const double right = x - left, down = y - top;
  return (at(left, top) * (1 - right) + at(left + 1, top) * right) * (1 - down) +
         (at(left, top + 1) * (1 - right) + at(left + 1, top + 1) * right) * down;
}

std::array<double, 3> colour_at(const VideoFrame& frame, const std::vector<Channel>& channels,
                                double x, double y) {
  if (frame.layout == PixelLayout::Rgba) {
    const auto sample = [&](int index) { return interpolate(frame, channels[index], x, y); };
    const double opacity = sample(3) / 255;
    return {sample(0) * opacity, sample(1) * opacity, sample(2) * opacity};
  }
  const double first_x = frame.chroma == ChromaPosition::Center ? 0.5 : 0;
  const double first_y = frame.chroma == ChromaPosition::TopLeft ? 0 : 0.5;
  double luma = interpolate(frame, channels[0], x, y);
  double cb = interpolate(frame, channels[1], (x - first_x) / 2, (y - first_y) / 2) - 128;
  double cr = interpolate(frame, channels[2], (x - first_x) / 2, (y - first_y) / 2) - 128;
  if (frame.range == Range::Limited) {
    luma = (luma - 16) * 255 / 219;
    cb *= 255.0 / 224;
    cr *= 255.0 / 224;
  }
  switch (frame.matrix) {
    case Matrix::Bt601:
      return {luma + 1.402 * cr, luma - 0.344136 * cb - 0.714136 * cr, luma + 1.772 * cb};
    case Matrix::Bt709:
      return {luma + 1.5748 * cr, luma - 0.187324 * cb - 0.468124 * cr, luma + 1.8556 * cb};
    case Matrix::Bt2020:
      return {luma + 1.4746 * cr, luma - 0.164553 * cb - 0.571353 * cr, luma + 1.8814 * cb};
  }
  return {};
}

Size shown_size(const VideoFrame& frame, Size target) {
  double shape = frame.size.width * frame.pixel_aspect / frame.size.height;
  if (frame.quarter_turns % 2 != 0) shape = 1 / shape;
  const auto whole = [](double side) { return std::max(1, static_cast<int>(std::round(side))); };
  if (shape * target.height > target.width) return {target.width, whole(target.width / shape)};
  return {whole(target.height * shape), target.height};
}

std::string describe(const Screenshot& shot, size_t pixel) {
  std::string text;
  for (int channel = 0; channel < 4; ++channel) {
    text += " " + std::to_string(shot.rgba[4 * pixel + channel]);
  }
  return text;
}

}  // namespace

Picture::Picture(PixelLayout layout, Size size, int seed, int padding) {
  frame.layout = layout;
  frame.size = size;
  for (const Channel& channel : channels_of(frame)) {
    const ptrdiff_t stride = channel.size.width * channel.step + padding;
    bytes[channel.plane].assign(stride * channel.size.height - padding, 0xEE);
    frame.planes[channel.plane] = {bytes[channel.plane].data(), stride};
  }
  // GPUs weigh neighbours in steps of 1/256, so ramps fold back where a wrap would be a cliff.
  paint(*this, [&](int channel, int x, int y) {
    constexpr int kAcross[] = {23, 29, 13, 7}, kDown[] = {11, 17, 31, 5};
    const int phase = (kAcross[channel] * x + kDown[channel] * y + 97 * channel + 53 * seed) % 510;
    const int level = std::abs(phase - 255);
    return static_cast<uint8_t>(channel == 3 ? std::min(255, 2 * level) : level);
  });
}

void Picture::fill(std::array<uint8_t, 4> samples) {
  paint(*this, [&](int channel, int, int) { return samples[channel]; });
}

Screenshot black_screenshot(Size size) {
  Screenshot shot{size, std::vector<uint8_t>(size_t{4} * size.width * size.height)};
  for (size_t alpha = 3; alpha < shot.rgba.size(); alpha += 4) shot.rgba[alpha] = 255;
  return shot;
}

Screenshot draw_reference(const VideoFrame& frame, Size target) {
  Screenshot shot = black_screenshot(target);
  const std::vector<Channel> channels = channels_of(frame);
  const Size shown = shown_size(frame, target);
  const size_t left = (target.width - shown.width) / 2, top = (target.height - shown.height) / 2;
  for (int y = 0; y < shown.height; ++y) {
    for (int x = 0; x < shown.width; ++x) {
      const double across = (x + 0.5) / shown.width, down = (y + 0.5) / shown.height;
      const double unturned[4][2] = {
          {across, down}, {down, 1 - across}, {1 - across, 1 - down}, {1 - down, across}};
      const double* at = unturned[frame.quarter_turns];
      const double u = frame.mirrored ? 1 - at[0] : at[0];
      uint8_t* sample = &shot.rgba[4 * ((top + y) * target.width + left + x)];
      for (const double level : colour_at(frame, channels, u * frame.size.width - 0.5,
                                          at[1] * frame.size.height - 0.5)) {
        *sample++ = static_cast<uint8_t>(std::lround(std::clamp(level, 0.0, 255.0)));
      }
    }
  }
  return shot;
}

std::string difference(const Screenshot& actual, const Screenshot& expected) {
  if (actual.size != expected.size || actual.rgba.size() != expected.rgba.size()) {
    return "the screenshot is " + std::to_string(actual.size.width) + "x" +
           std::to_string(actual.size.height) + ", in " + std::to_string(actual.rgba.size()) +
           " bytes";
  }
  size_t wrong = 0, worst_pixel = 0;
  int worst = 0;
  for (size_t index = 0; index < actual.rgba.size(); ++index) {
    const int error = std::abs(actual.rgba[index] - expected.rgba[index]);
    wrong += error > kTolerance;
    if (error > worst) {
      worst = error;
      worst_pixel = index / 4;
    }
  }
  if (wrong == 0) return "";
  return std::to_string(wrong) + " of " + std::to_string(actual.rgba.size()) +
         " samples are wrong; the worst pixel, at " +
         std::to_string(worst_pixel % actual.size.width) + "," +
         std::to_string(worst_pixel / actual.size.width) + ", is" + describe(actual, worst_pixel) +
         " and should be" + describe(expected, worst_pixel);
}

}  // namespace framelane::render::test
