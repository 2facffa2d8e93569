// The pace of a live source, on a simulated clock.
#include "modules/display/playback.h"

#include <gtest/gtest.h>

namespace framelane::display {
namespace {

using namespace std::chrono_literals;

constexpr int kPictures = 600;
constexpr int kPictureMs = 33;

struct Show {
  int dropped = 0;
  int64_t last_delay_ms = 0;
};

/// `arrival_ms` says when the picture of a given number comes.
Show watch(const std::function<int(int)>& arrival_ms) {
  std::chrono::milliseconds elapsed{};
  Playback playback(
      {.time_of_day = [&] { return std::chrono::system_clock::time_point(elapsed); }});
  Show show;
  for (int next = 0; next < kPictures; elapsed += 1ms) {
    const Playback::Time now(elapsed);
    for (; arrival_ms(next) <= elapsed.count() && playback.takes_input(now); ++next) {
      FrameData picture;
      picture.info.duration_ns = int64_t{kPictureMs} * 1'000'000;
      picture.info.timestamp_ns = next * picture.info.duration_ns;
      show.dropped += playback.offer(make_frame(std::move(picture)), now) ? 1 : 0;
    }
    if (const Frame shown = playback.take_due(now)) {
      playback.note_drawn(now);
      show.last_delay_ms = elapsed.count() - shown->info.timestamp_ns / 1'000'000;
    }
  }
  return show;
}

TEST(LivePlayback, ShowsEveryPictureOfAStreamThatComesInBursts) {
  const Show show = watch([](int picture) { return picture / 4 * 4 * kPictureMs + 230; });
  EXPECT_EQ(show.dropped, 0);
  EXPECT_NEAR(show.last_delay_ms, 230, 5);
}

TEST(LivePlayback, CatchesUpAfterAStall) {
  const Show show = watch([](int picture) { return std::max(picture * kPictureMs, 3000); });
  EXPECT_GT(show.dropped, 0);
  EXPECT_EQ(show.last_delay_ms, 80);
}

}  // namespace
}  // namespace framelane::display
