#include "modules/video/read/box_follower.h"

#include <gtest/gtest.h>

#include <string_view>

namespace framelane::video {
namespace {

using namespace std::string_view_literals;

TEST(BoxFollower, KnowsTheEndsHoweverTheBytesArrive) {
  constexpr auto kText =
      "\0\0\0\13ftypabc"
      "\0\0\0\10free"
      "\0\0\0\1mdat\0\0\0\0\0\0\0\22ab"
      "\0\0\0\0mdatto the end"sv;
  const std::span bytes(reinterpret_cast<const uint8_t*>(kText.data()), kText.size());
  for (size_t end = 0; end <= bytes.size(); ++end) {
    const bool may_end = end == 0 || end == 11 || end == 19 || end == 37 || end >= 45;
    for (size_t split = 0; split <= end; ++split) {
      BoxFollower boxes;
      boxes.take(bytes.first(split));
      boxes.take(bytes.subspan(split, end - split));
      EXPECT_NE(boxes.is_within_box(), may_end) << split << ' ' << end;
    }
  }
}

}  // namespace
}  // namespace framelane::video
