#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "modules/video/encode/picture_clock.h"
#include "modules/video/write/interleaver.h"

namespace framelane::video {
namespace {

using ::testing::ElementsAre;

constexpr AVRational kMilliseconds{1, 1000};
constexpr int64_t kMillisecond = 1'000'000;

std::shared_ptr<Track> track_of(AVMediaType type) {
  auto track = std::make_shared<Track>();
  track->parameters->codec_type = type;
  track->time_base = kMilliseconds;
  return track;
}

Packet packet_at(const std::shared_ptr<const Track>& track, int64_t time, int64_t duration) {
  AvPacket data = new_packet();
  av_new_packet(data.get(), 1);
  data->pts = time;
  data->duration = duration;
  data->flags = AV_PKT_FLAG_KEY;
  return {track, std::move(data)};
}

std::vector<int64_t> placed(const std::vector<int64_t>& times, int64_t duration, bool backwards) {
  PictureClock clock(kMilliseconds, {25, 1});
  std::vector<int64_t> slots;
  slots.reserve(times.size());
  for (const int64_t time : times) {
    const FrameInfo info{.timestamp_ns = time * kMillisecond,
                         .duration_ns = duration * kMillisecond};
    slots.push_back(clock.place(info, backwards).time);
  }
  return slots;
}

TEST(PictureClock, KeepsTimesThatRise) {
  EXPECT_THAT(placed({5, 6, 500, 540}, 40, false), ElementsAre(5, 6, 500, 540));
}

TEST(PictureClock, SpacesPhotosByTheRate) {
  EXPECT_THAT(placed({0, 0, 0}, 0, false), ElementsAre(0, 40, 80));
}

TEST(PictureClock, OneLatePictureMovesNoOther) {
  EXPECT_THAT(placed({0, 40, 30, 120}, 40, false), ElementsAre(0, 40, 41, 120));
}

TEST(PictureClock, CarriesOnWhereTimesStartAgain) {
  EXPECT_THAT(placed({1000, 1040, 0, 50}, 40, false), ElementsAre(1000, 1040, 1080, 1130));
}

TEST(PictureClock, KeepsTheDistancesOfPicturesPlayedBackwards) {
  EXPECT_THAT(placed({900, 860, 700}, 40, true), ElementsAre(900, 940, 1100));
}

TEST(TimeMender, GivesReorderedPicturesRisingDecodingTimes) {
  const auto track = track_of(AVMEDIA_TYPE_VIDEO);
  track->parameters->video_delay = 1;
  TimeMender mender;
  std::vector<int64_t> decoded;
  for (const int64_t time : {0, 120, 40, 80}) {
    AvPacket data(av_packet_clone(packet_at(track, time, 40).data.get()));
    if (time != 0) data->flags = 0;
    decoded.push_back(mender.mend({track, std::move(data)}, 0).data->dts);
  }
  EXPECT_THAT(decoded, ElementsAre(-40, 0, 40, 80));
}

TEST(TimeMender, MovesSoundWithVideoWhenTimesStartAgain) {
  const auto video = track_of(AVMEDIA_TYPE_VIDEO);
  const auto sound = track_of(AVMEDIA_TYPE_AUDIO);
  TimeMender mender;
  mender.mend(packet_at(video, 5000, 40), 0);
  mender.mend(packet_at(sound, 5000, 20), 1);
  EXPECT_EQ(mender.mend(packet_at(video, 100, 40), 0).data->pts, 5040);
  EXPECT_EQ(mender.mend(packet_at(sound, 110, 20), 1).data->pts, 5050);
}

TEST(Interleaver, SortsTracksHoweverTheyArrive) {
  const auto sound = track_of(AVMEDIA_TYPE_AUDIO);
  const auto video = track_of(AVMEDIA_TYPE_VIDEO);
  video->side_tracks = {sound};
  for (uint32_t seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::bernoulli_distribution is_video((1 + seed % 9) / 10.0);
    Interleaver interleaver;
    std::vector<int64_t> times;
    int64_t next[2] = {0, 0};
    for (int count = 0; count <= 100; ++count) {
      const bool picture = count == 100 || is_video(random);
      const int64_t duration = picture ? 40 : 23;
      interleaver.push(packet_at(picture ? video : sound, next[picture], duration));
      next[picture] += duration;
      while (const auto entry = interleaver.pop(count == 100)) {
        times.push_back(entry->packet.data->pts);
      }
    }
    EXPECT_EQ(times.size(), 101) << seed;
    EXPECT_TRUE(std::ranges::is_sorted(times)) << seed;
  }
}

TEST(Interleaver, WaitsOnlySoLongForSound) {
  const auto video = track_of(AVMEDIA_TYPE_VIDEO);
  video->side_tracks = {track_of(AVMEDIA_TYPE_AUDIO)};
  Interleaver interleaver;
  for (int second = 0; second <= 6; ++second) {
    interleaver.push(packet_at(video, second * 1000, 1000));
    EXPECT_EQ(interleaver.pop().has_value(), second == 6) << second;
  }
}

}  // namespace
}  // namespace framelane::video
