// Video streams, and the text that names their times and places.

extern "C" {
#include <libavformat/avformat.h>
}

#include <algorithm>
#include <array>
#include <sstream>

#include "apps/y4m_player/y4m_reader.h"
#include "core/passwords.h"
#include "fuzz/check.h"
#include "modules/video/av/nal_units.h"
#include "modules/video/encode/encode_settings.h"
#include "modules/video/live/network_address.h"
#include "modules/video/read/box_follower.h"
#include "modules/video/read/clock_time.h"
#include "modules/video/record/moment.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::fuzz {
namespace {

bool check_nal_units(std::string_view input) {
  const video::Bytes stream = as_bytes(input);
  const auto units = video::split_units(stream);
  const std::vector<uint8_t> prefixed = video::with_length_prefixes(stream, 4);
  require(std::ranges::equal(video::split_units(prefixed, 4), units, std::ranges::equal),
          "lengths and start codes part the same units");
  for (const video::Bytes unit :
       video::split_units(stream, 1 + static_cast<int>(input.size() % 4))) {
    require(!unit.empty() && &unit.back() <= &stream.back(), "a unit is within the stream");
  }
  for (const AVCodecID codec : {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC}) {
    const std::vector<uint8_t> sets = video::parameter_sets_in(stream, codec);
    require(video::parameter_sets_in(sets, codec) == sets && !video::has_picture(sets, codec),
            "parameter sets are nothing else");
    require(video::has_key_picture(video::first_of_each_type(stream, codec), codec) ==
                video::has_key_picture(stream, codec),
            "every type is kept");
  }
  require(!video::has_h264_b_picture(stream) || video::has_picture(stream, AV_CODEC_ID_H264),
          "a B-picture is a picture");
  size_t count = 0;
  for (const video::Bytes picture : video::split_h264_pictures(stream)) {
    count += video::split_units(picture).size();
  }
  require(count == units.size(), "each unit goes with one picture");
  return !units.empty();
}

bool check_mp4_boxes(std::string_view input) {
  video::BoxFollower whole;
  whole.take(as_bytes(input));
  video::BoxFollower pieces;
  for (size_t at = 0; at < input.size(); at += 3) pieces.take(as_bytes(input.substr(at, 3)));
  require(whole.is_within_box() == pieces.is_within_box(), "the size of a read changes nothing");
  return !whole.is_within_box();
}

bool check_y4m(std::string_view input) {
  std::istringstream stream{std::string(input)};
  try {
    y4m::Reader reader(stream);
    require(reader.header().frames_per_second > 0, "there is a rate");
    while (!reader.at_end()) {
      const render::VideoFrame frame = reader.read();
      const render::FramePlane& last = frame.planes[2];
      const std::span samples(frame.planes[0].data,
                              last.data + last.stride * ((frame.size.height + 1) / 2));
      const auto end = static_cast<size_t>(stream.tellg());
      require(std::ranges::equal(samples, as_bytes(input).first(end).last(samples.size())),
              "the planes are the frame's bytes");
    }
    return true;
  } catch (const y4m::FormatError&) {
    return false;
  }
}

bool check_times(std::string_view text) {
  succeeds([&] { require(video::parse_clock_time(text, "start") >= 0, "a time is not negative"); });
  Properties values;
  values.set("from", std::string(take_field(text)));
  if (!text.empty()) values.set("to", std::string(text));
  const video::MomentRange range = video::read_range(values, "from", "to");
  constexpr int64_t kNow = 1'800'000'000 * video::kSecondNs;
  require(range.from && range.from->resolve(kNow, kNow) > 0, "a moment is after 1970");
  require(range.to.has_value() == values.has("to"), "a moment that is given is read");
  return true;
}

bool check_recording_name(std::string_view path) {
  const std::string_view day = take_field(path, "/");
  const std::string_view hour = take_field(path, "/");
  const std::optional<int64_t> start = video::epoch_ms_in_name(path);
  if (!start) return false;
  const std::string proper = video::recording_path(*start);
  require(video::is_filed_under(*start, proper.substr(0, 8), proper.substr(9, 4)) &&
              video::epoch_ms_in_name(proper.substr(14)) == start,
          "the name that a recorder gives is recognised");
  return video::is_filed_under(*start, day, hour);
}

/// A URL, a user and a password. Nothing is opened.
bool check_address(std::string_view text) {
  if (contains(text, {"\0", 1})) return false;  // No property holds one.
  const std::string url(take_field(text));
  const std::string user(take_field(text));
  const video::NetworkAddress address(url, user, std::string(text));
  std::array<char, 256> credentials{};
  av_url_split(nullptr, 0, credentials.data(), credentials.size(), nullptr, 0, nullptr, nullptr, 0,
               address.with_credentials().c_str());
  require((credentials[0] != '\0') == address.has_credentials(), "FFmpeg sees the credentials");
  require(!contains(address.as_source().name, "/"), "a source's name is no path");
  return true;
}

/// The text before a URL, the two ends of its password, and its path and what follows.
bool check_password_hiding(std::string_view text) {
  const std::string secret = "hunter2";
  if (contains(text, secret)) return false;
  const std::string before(take_field(text, "|"));
  const std::string start(take_field(text, "|"));
  const std::string password = start + secret + std::string(take_field(text, "|"));
  // Such a password cannot be told from the end of its URL.
  if (contains(start, "@") || contains(":" + password, "://")) return false;
  const std::string url = "rtsp://admin:" + password + "@camera.example/" + std::string(text);
  require(!contains(without_passwords(before + url), secret), "a message shows no password");
  require(!contains(safe_to_quote(before + url), secret), "a quotation shows no password");
  try {
    const Source source = video::NetworkAddress(url).as_source();
    require(!contains(source.path + source.name, secret), "a source shows no password");
  } catch (const Error& error) {
    require(!contains(error.what(), secret), "a refusal shows no password");
  }
  return true;
}

/// A bit rate, and options for FFmpeg.
bool check_encoder_settings(std::string_view text) {
  Properties values;
  values.set("bitrate", std::string(take_field(text)));
  values.set("options", std::string(text));
  const video::EncodeSettings settings = video::read_encode_settings(values, "h264");
  require(settings.bitrate >= 10'000 && settings.bitrate <= 1'000'000'000, "the rate is in range");
  return true;
}

const CheckTable kVideoChecks{{"nal-units", check_nal_units},
                              {"mp4-boxes", check_mp4_boxes},
                              {"y4m", check_y4m},
                              {"times", check_times},
                              {"recording-name", check_recording_name},
                              {"address", check_address},
                              {"passwords", check_password_hiding},
                              {"encoder-settings", check_encoder_settings}};

}  // namespace
}  // namespace framelane::fuzz
