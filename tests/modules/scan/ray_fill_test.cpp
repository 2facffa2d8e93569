#include "modules/scan/sheet/ray_fill.h"

#include <gtest/gtest.h>

#include <random>

namespace framelane::scan {
namespace {

/// The fill as it is defined: recursive, a pixel at a time.
struct PlainFill {
  Size size;
  int intensity;
  std::vector<bool> black;
  std::vector<bool> erased = std::vector<bool>(black.size());

  bool inside(int x, int y) const { return rect_at({}, size).contains(x, y); }
  bool is_black(int x, int y) const { return inside(x, y) && black[y * size.width + x]; }
  void erase(int x, int y) {
    black[y * size.width + x] = false;
    erased[y * size.width + x] = true;
  }

  int cast(int x, int y, Point step) {
    if (intensity == 0 || !is_black(x + step.x, y + step.y)) return 0;
    for (int length = 0, gap = 0;; ++length) {
      x += step.x;
      y += step.y;
      gap = is_black(x, y) ? 0 : gap + 1;
      if (!inside(x, y) || gap == intensity) return length;
      erase(x, y);
    }
  }

  void fill(int x, int y) {
    if (!is_black(x, y)) return;
    erase(x, y);
    constexpr std::array<Point, 4> kSteps{{{-1, 0}, {0, -1}, {1, 0}, {0, 1}}};
    std::array<int, 4> lengths{};
    for (int ray = 0; ray < 4; ++ray) lengths[ray] = cast(x, y, kSteps[ray]);
    for (int ray = 0; ray < 4; ++ray) {
      const Point step = kSteps[ray];
      const Point side{std::abs(step.y), std::abs(step.x)};
      for (int distance = 1; distance <= lengths[ray]; ++distance) {
        fill(x + step.x * distance + side.x, y + step.y * distance + side.y);
        fill(x + step.x * distance - side.x, y + step.y * distance - side.y);
      }
    }
  }
};

TEST(RayFill, ErasesWhatThePlainRecursionDoes) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Size size{1 + static_cast<int>(random() % 200), 1 + static_cast<int>(random() % 20)};
    const int intensity = std::array{0, 1, 2, 3, 20, 70}[random() % 6];
    std::bernoulli_distribution is_black(0.1 + 0.1 * (trial % 10));
    BitPlane plane{.width = size.width, .height = size.height};
    std::vector<uint64_t> words(plane.word_count());
    plane.words = words.data();
    std::vector<bool> pixels;
    for (int at = 0; at < size.width * size.height; ++at) {
      const int x = at % size.width;
      pixels.push_back(is_black(random));
      if (pixels.back()) plane.row(at / size.width)[x / 64] |= uint64_t{1} << (x % 64);
    }
    const Point corner{static_cast<int>(random() % size.width),
                       static_cast<int>(random() % size.height)};
    const Rect window = overlap(rect_at(corner, {5, 3}), rect_at({}, size));

    RayFill fill(plane, intensity);
    fill.fill_from(window);
    PlainFill plain{size, intensity, pixels};
    for (int y = window.top; y <= window.bottom; ++y) {
      for (int x = window.left; x <= window.right; ++x) plain.fill(x, y);
    }
    for (int at = 0; at < size.width * size.height; ++at) {
      ASSERT_EQ(fill.erased().test(at % size.width, at / size.width), plain.erased[at])
          << "trial " << trial << ", pixel " << at;
    }
  }
}

}  // namespace
}  // namespace framelane::scan
