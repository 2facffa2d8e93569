#include "modules/scan/restore/marks.h"

#include <gtest/gtest.h>

#include <random>
#include <tuple>

#include "modules/scan/sheet/bits.h"

namespace framelane::scan {
namespace {

using Summary = std::tuple<int, int, int, int, int64_t>;

Summary summary(const Mark& mark) {
  return {mark.box.left, mark.box.top, mark.box.right, mark.box.bottom, mark.area};
}

/// Clears the mark at `start`, pixel by pixel.
Mark flood(const BitPlane& plane, Point start) {
  Mark mark{.box = rect_at(start, {1, 1})};
  for (std::vector<Point> waiting{start}; !waiting.empty();) {
    const auto [x, y] = waiting.back();
    waiting.pop_back();
    if (x < 0 || y < 0 || x >= plane.width || y >= plane.height || !plane.test(x, y)) continue;
    clear_bits(plane, {x, y, x, y});
    ++mark.area;
    mark.box = {lesser(mark.box.left, x), lesser(mark.box.top, y), greater(mark.box.right, x),
                greater(mark.box.bottom, y)};
    for (int around = 0; around < 9; ++around) {
      waiting.push_back({x + around % 3 - 1, y + around / 3 - 1});
    }
  }
  return mark;
}

TEST(Marks, AreWhatFloodingFinds) {
  std::mt19937 random(7);
  for (const int width : {1, 5, 63, 64, 65, 128, 150}) {
    for (const double density : {0.0, 0.1, 0.4, 0.6, 0.95, 1.0}) {
      BitPlane plane{.width = width, .height = 40};
      std::vector<uint64_t> words(plane.word_count());
      plane.words = words.data();
      for (int at = 0; at < width * plane.height; ++at) {
        if (!std::bernoulli_distribution(density)(random)) continue;
        set_bits(plane, rect_at({at % width, at / width}, {1, 1}));
      }

      std::vector<Summary> found;
      for (const Mark& mark : find_marks(plane).marks) found.push_back(summary(mark));
      std::vector<Summary> expected;
      for (int at = 0; at < width * plane.height; ++at) {
        if (!plane.test(at % width, at / width)) continue;
        expected.push_back(summary(flood(plane, {at % width, at / width})));
      }
      EXPECT_EQ(found, expected) << width << " wide, density " << density;
    }
  }
}

}  // namespace
}  // namespace framelane::scan
