#include "modules/video/encode/encode_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/property_specs.h"
#include "core/text.h"

namespace framelane::video {
namespace {

constexpr std::string_view kCodecs[] = {"h264", "hevc", "vp9", "av1", "mjpeg"};
constexpr std::string_view kEncoderKinds[] = {"auto", "software", "nvenc", "v4l2"};
constexpr std::pair<std::string_view, std::string_view> kProfiles[] = {
    {"h264", "baseline"}, {"h264", "main"}, {"h264", "high"},
    {"h264", "high10"},   {"hevc", "main"}, {"hevc", "main10"}};

int64_t parse_bitrate(const std::string& text) {
  constexpr double kLowest = 1e4;
  constexpr double kHighest = 1e9;
  double value = 0;
  const char* end = text.data() + text.size();
  const std::string unit = lower_case({std::from_chars(text.data(), end, value).ptr, end});
  value *= unit.empty() || unit == "k" ? 1e3 : unit == "m" ? 1e6 : 0;
  if (value >= kLowest && value <= kHighest) return std::llround(value);
  throw Error("E202", fmt::format("bitrate is '{}'; expected 10 to 1000000 kbit/s", text),
              "Give kilobits a second, as in 800, or megabits, as in 2.5M.");
}

Options parse_options(const std::string& text) {
  Options options;
  for (const std::string_view pair : split_list(text)) {
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos) {
      throw Error("E201", fmt::format("options has '{}'; expected NAME=VALUE", pair),
                  "Write, for example, options=crf=18,tune=film.");
    }
    options[std::string(pair.substr(0, equals))] = pair.substr(equals + 1);
  }
  return options;
}

void check_agreement(const Properties& properties, const EncodeSettings& settings) {
  const std::string& codec = settings.codec;
  if (properties.has("quality") && properties.has("bitrate")) {
    throw Error("E206", "both quality and bitrate are set", "Keep one of them.");
  }
  const std::pair<std::string_view, std::string_view> profile(codec, settings.profile);
  if (!settings.profile.empty() && std::ranges::count(kProfiles, profile) == 0) {
    throw Error("E206", fmt::format("{} has no profile '{}'", codec, settings.profile),
                "H.264 has baseline, main, high and high10; HEVC has main and main10.");
  }
  const std::string named = codec_of_named_encoder(properties);
  if (!named.empty() && named != codec) {
    throw Error("E206", fmt::format("{} encodes {}; expected {}", settings.encoder, named, codec),
                "Choose another encoder, or leave it out.");
  }
}

PropertySpec optional_choice(std::string name, std::vector<std::string> choices, std::string help) {
  PropertySpec spec = derived_property(std::move(name), PropertyType::Choice, std::move(help));
  spec.choices = std::move(choices);
  return spec;
}

}  // namespace

PixelFormatSet EncodeSettings::formats() const {
  if (profile.ends_with("10")) return {PixelFormat::Yuv420p10};
  // Few players take H.264 with more than 8 bits.
  if (codec == "h264" || codec == "mjpeg" || profile == "main") return {PixelFormat::Yuv420p};
  return {PixelFormat::Yuv420p, PixelFormat::Yuv420p10};
}

PropertySpec codec_property(std::string name, std::string help) {
  PropertySpec spec =
      optional_choice(std::move(name), {std::begin(kCodecs), std::end(kCodecs)}, std::move(help));
  spec.choice_aliases = {{"avc", "h264"}, {"h265", "hevc"}, {"jpeg", "mjpeg"}};
  return spec;
}

std::vector<PropertySpec> encoder_properties() {
  using enum PropertyType;
  return {
      derived_property(
          "encoder", String,
          "auto, software, nvenc, v4l2, or the name of one of FFmpeg's encoders. Left out, "
          "it is auto: hardware that opens, or else software."),
      derived_property("quality", Int, "Left out, it is 70, which is x264's CRF 23.", 1, 100),
      derived_property("bitrate", String,
                       "Instead of quality, kbit/s. 800, 800k and 0.8M are the same."),
      optional_choice("preset", {std::begin(kPresets), std::end(kPresets)},
                      "Slower ones give smaller files. Left out, it is veryfast."),
      derived_property("gop", Int, "The most frames from one key frame to the next.", 1, 100'000),
      derived_property("keyframe_seconds", Float, "Puts a key frame at each multiple of this time.",
                       0.001, 1e6),
      derived_property("b_frames", Int, "The most B-frames in a row, for H.264 and HEVC.", 0, 16),
      optional_choice("profile", {"baseline", "main", "high", "high10", "main10"},
                      "Of H.264 or HEVC. high10 and main10 have 10 bits, the others 8."),
      derived_property(
          "fps", Float,
          "The rate of frames that have no rising times of their own. Left out, it is the "
          "source's, or else 30.",
          0.001, 1000),
      derived_property("low_delay", Bool,
                       "Holds no frame back. Left out, it is on for live sources."),
      derived_property("options", String,
                       "More options for FFmpeg's encoder, such as crf=18,tune=film."),
  };
}

std::string codec_of_named_encoder(const Properties& properties) {
  if (!properties.has("encoder")) return "";
  const std::string& name = properties.text("encoder");
  if (std::ranges::count(kEncoderKinds, name) > 0) return "";
  const AVCodec* encoder = avcodec_find_encoder_by_name(name.c_str());
  if (encoder != nullptr && std::ranges::count(kCodecs, avcodec_get_name(encoder->id)) > 0) {
    return avcodec_get_name(encoder->id);
  }
  throw Error("E203",
              fmt::format("encoder is '{}'; expected {}, or an FFmpeg encoder for {}", name,
                          fmt::join(kEncoderKinds, ", "), fmt::join(kCodecs, ", ")),
              "`ffmpeg -encoders` lists the names.");
}

EncodeSettings read_encode_settings(const Properties& properties, std::string codec) {
  EncodeSettings settings{.codec = std::move(codec)};
  if (properties.has("encoder")) settings.encoder = properties.text("encoder");
  if (properties.has("quality")) settings.quality = properties.integer("quality");
  if (properties.has("bitrate")) settings.bitrate = parse_bitrate(properties.text("bitrate"));
  if (properties.has("preset")) {
    settings.preset = std::ranges::find(kPresets, properties.text("preset")) - std::begin(kPresets);
  }
  if (properties.has("gop")) settings.gop = properties.integer("gop");
  if (properties.has("keyframe_seconds")) {
    settings.keyframe_interval_ns = std::llround(properties.number("keyframe_seconds") * 1e9);
  }
  if (properties.has("b_frames")) settings.b_frames = properties.integer("b_frames");
  if (properties.has("profile")) settings.profile = properties.text("profile");
  if (properties.has("fps")) settings.fps = properties.number("fps");
  if (properties.has("low_delay")) settings.low_delay = properties.flag("low_delay");
  if (properties.has("options")) settings.options = parse_options(properties.text("options"));
  check_agreement(properties, settings);
  return settings;
}

EncodeSettings video_encode_settings(const Properties& properties) {
  const std::string codec =
      properties.has("format") ? properties.text("format") : codec_of_named_encoder(properties);
  return read_encode_settings(properties, codec.empty() ? "h264" : codec);
}

EncodeSettings nvcodec_settings(const Properties& properties) {
  return {.encoder = "nvenc",
          .falls_back = true,
          .bitrate = properties.integer("bitRateKbps") * 1000,
          .gop = properties.integer("gopLength"),
          .b_frames =
              properties.flag("enableBFrames") && properties.text("profile") != "BASELINE" ? 2 : 0,
          .profile = lower_case(properties.text("profile")),
          .fps = properties.integer("frameRate")};
}

}  // namespace framelane::video
