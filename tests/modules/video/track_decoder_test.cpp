#include "modules/video/decode/track_decoder.h"

#include <gmock/gmock.h>

#include <future>

namespace framelane::video {
namespace {

using ::testing::ElementsAre;

/// Turns the track down once it has been given so many packets.
class RefusingHardware final : public HardwareSession {
 public:
  explicit RefusingHardware(int patience) : patience_(patience) {}

  DecoderOptions attach(DecoderOptions options) override {
    options.max_pixels = 1;  // So that it decodes nothing.
    return options;
  }
  bool has_refused() const override { return patience_ <= 0; }
  void wait_for_surfaces() override { patience_ -= 1; }
  Payload share_surface(AvFrame /*picture*/, StepContext& /*context*/) override { return {}; }

 private:
  int patience_;
};

/// A 2x1 picture whose level and time are both `number`.
Packet gray_packet(const std::shared_ptr<const Track>& track, uint8_t number, bool hidden = false) {
  const std::string file = "P5 2 1 255\n" + std::string(2, static_cast<char>(number));
  AvPacket data = new_packet();
  av_new_packet(data.get(), static_cast<int>(file.size()));
  std::ranges::copy(file, data->data);
  data->pts = data->dts = number;
  data->flags = hidden ? AV_PKT_FLAG_DISCARD : 0;
  return {track, std::move(data)};
}

std::shared_ptr<const Track> gray_track() {
  auto track = std::make_shared<Track>();
  track->parameters->codec_type = AVMEDIA_TYPE_VIDEO;
  track->parameters->codec_id = AV_CODEC_ID_PGM;
  return track;
}

TEST(TrackDecoder, HoldsTheHardwaresTurnWhileItDecodesAPacket) {
  struct Hardware final : HardwareSession {
    explicit Hardware(std::mutex& mutex) : turn(mutex) {}
    DecoderOptions attach(DecoderOptions options) override { return options; }
    bool has_refused() const override { return false; }
    std::unique_lock<std::mutex> turn_to_start() override { return std::unique_lock(turn); }
    void wait_for_surfaces() override {}
    Payload share_surface(AvFrame /*picture*/, StepContext& /*context*/) override { return {}; }

    std::mutex& turn;
  };
  std::mutex turn;
  const auto is_taken = [&] {
    return std::async(std::launch::async, [&] { return !std::unique_lock(turn, std::try_to_lock); })
        .get();
  };
  const auto track = gray_track();
  TrackDecoder decoder(track, {.threads = 1}, std::make_unique<Hardware>(turn));
  bool was_taken = false;
  decoder.decode(gray_packet(track, 1), [&](const ShownPicture&) { was_taken = is_taken(); });
  EXPECT_TRUE(was_taken);
  EXPECT_FALSE(is_taken());
}

TEST(TrackDecoder, LosesNoPictureHoweverLateTheHardwareRefuses) {
  const auto track = gray_track();
  for (int patience = 1; patience <= 4; ++patience) {
    TrackDecoder decoder(track, {}, std::make_unique<RefusingHardware>(patience));
    std::vector<int64_t> times;
    const TrackDecoder::Receiver receive = [&](ShownPicture shown) {
      EXPECT_EQ(shown.picture->data[0][0], shown.timestamp_ns);
      times.push_back(shown.timestamp_ns);
    };
    for (uint8_t number = 1; number <= 4; ++number) {
      decoder.decode(gray_packet(track, number, number == 2), receive);
    }
    EXPECT_GE(decoder.drain(receive), 0);
    EXPECT_THAT(times, ElementsAre(1, 3, 4)) << patience;
    EXPECT_EQ(decoder.hardware(), nullptr);
  }
}

}  // namespace
}  // namespace framelane::video
