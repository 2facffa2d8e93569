#include "scanned_page.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace framelane::bench {
namespace {

constexpr int kLinePitch = 52;
constexpr int kLetterPitch = 24;
constexpr double kSlant = 0.035;

/// Letters are random strokes on a grid of 4 by 7 cells, and one in six is a space.
bool is_print(int x, int y) {
  if (x < 420 || x >= 2220 || y < 364 || y >= 3100) return false;
  const int column = x % kLetterPitch / 5;
  const int row = y % kLinePitch / 5;
  const uint64_t letter = (y / kLinePitch * 1000 + x / kLetterPitch) * 0x9E3779B97F4A7C15;
  const uint64_t strokes = (letter ^ letter >> 31) * 0xBF58476D1CE4E5B9 >> 20;
  return column < 4 && row < 7 && strokes % 6 != 0 && (strokes >> (row * 4 + column) & 1) != 0;
}

}  // namespace

Picture paint_scanned_page() {
  Picture page{2480, 3507};
  std::minstd_rand random;
  for (int y = 0; y < page.height; ++y) {
    for (int x = 0; x < page.width; ++x) {
      const auto across = static_cast<int>(std::floor(x + kSlant * (y - page.height / 2.0)));
      const auto down = static_cast<int>(std::floor(y - kSlant * (x - page.width / 2.0)));
      const bool is_edge = across < 110 || down >= 3400;
      const bool is_dark = is_print(across, down) || random() % 4000 == 0;
      const int level = is_edge ? 2 : is_dark ? 30 : 242;
      std::fill_n(page.at(x, y), 3, static_cast<uint8_t>(level + random() % 6));
    }
  }
  return page;
}

std::string encode_pbm(const Picture& picture) {
  const size_t row_bytes = (picture.width + 7) / 8;
  std::vector<uint8_t> bits(row_bytes * picture.height);
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      if (picture.at(x, y)[1] < 128) bits[row_bytes * y + x / 8] |= 0x80 >> x % 8;
    }
  }
  return "P4\n" + std::to_string(picture.width) + " " + std::to_string(picture.height) + "\n" +
         std::string(bits.begin(), bits.end());
}

}  // namespace framelane::bench
