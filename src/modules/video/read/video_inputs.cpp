#include "modules/video/read/video_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/passwords.h"
#include "modules/io/find_files.h"
#include "modules/io/paths.h"
#include "modules/video/live/network_address.h"
#include "modules/video/read/input_container.h"

namespace framelane::video {
namespace {

constexpr size_t kSampledFiles = 16;
constexpr double kUsualFrameRate = 25;
/// For the length of a raw stream, which only its size hints at.
constexpr double kUsualPixelsInByte = 100;
constexpr double kMostFrames = 1e18;
/// Covers a key frame of 4K video.
constexpr int64_t kProbeBytes = int64_t{2} << 20;

struct Sample {
  std::string codec;
  int width = 0;
  int height = 0;
  double frames = 0;
};

double frames_in(const InputContainer& container, double rate) {
  const AVStream& video = container.video();
  if (video.nb_frames > 0) return static_cast<double>(video.nb_frames);
  if (const auto length_ns = container.duration_ns()) {
    return static_cast<double>(*length_ns) / 1e9 * rate;
  }
  const double pixels = std::max(1.0, 1.0 * video.codecpar->width * video.codecpar->height);
  return std::max(2.0, static_cast<double>(container.size()) * kUsualPixelsInByte / pixels);
}

/// Nothing for a file that does not open, which fails by name when its turn comes.
std::optional<Sample> sample(DemuxerOptions file, const ClipOptions& clip) try {
  file.options["probesize"] = std::to_string(kProbeBytes);
  InputContainer container(file);
  if (!container.has_video() || container.video().codecpar->width <= 0) container.inspect();
  const AVStream& video = container.video();
  const double rate = video.avg_frame_rate.num > 0 && video.avg_frame_rate.den > 0
                          ? av_q2d(video.avg_frame_rate)
                          : kUsualFrameRate;
  const auto frame_at = [&](int64_t time_ns) { return static_cast<double>(time_ns) / 1e9 * rate; };
  const double end =
      std::min(frames_in(container, rate), frame_at(clip.range.to_ns.value_or(INT64_MAX)));
  const double frames = std::round(end - frame_at(clip.range.from_ns.value_or(0)));
  return Sample{codec_name(video.codecpar->codec_id), video.codecpar->width, video.codecpar->height,
                std::max(frames, 1.0)};
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Source VideoInputs::source(size_t position) const {
  if (files) return files->source(position);
  const std::string shown = without_passwords(url);
  const size_t path_start = std::min(shown.find('/', shown.find("://") + 3), shown.size());
  const std::string path = shown.substr(path_start, shown.find_first_of("?#") - path_start);
  const io::PathParts parts = io::split_path(path);
  return {.path = shown,
          .name = parts.stem.empty() ? "video" : std::string(parts.stem),
          .extension = std::string(parts.extension)};
}

DemuxerOptions VideoInputs::demuxer_options(size_t position) const {
  if (!files) return {.path = NetworkAddress(url).with_credentials(), .is_url = true};
  if (is_standard_input) return {.path = std::string(io::kStandardStream)};
  const std::string path = files->path(position);
  return {.path = path == io::kStandardStream ? "./" + path : path};
}

VideoInputs find_videos(const std::string& path, bool recursive) {
  const std::string scheme = scheme_of(path);
  if (scheme == "http" || scheme == "https") return {.url = path};
  if (path == io::kStandardStream) {
    return {.files = io::list_standard_input(), .is_standard_input = true, .is_pipe = true};
  }
  std::error_code ignored;
  if (!scheme.empty() && !std::filesystem::exists(path, ignored)) {
    throw Error("E650", fmt::format("cannot read the address '{}'", without_passwords(path)),
                "Give a file's path, or an http, https or rtsp address.");
  }
  auto files = io::find_files(io::resolve_user_path(path), recursive, io::Wanted::Videos);
  const bool is_pipe = std::filesystem::is_fifo(files->path(0), ignored);
  return {.files = std::move(files), .is_pipe = is_pipe};
}

Facts sample_videos(const VideoInputs& inputs, const ClipOptions& clip) {
  Facts facts = inputs.files ? io::facts_of(inputs.files) : Facts{};
  facts.stream_count = static_cast<uint32_t>(inputs.size());
  facts.frame_count.reset();
  if (!inputs.files || inputs.is_pipe) return facts;

  std::vector<Sample> samples;
  for (size_t position = 0; position < std::min(inputs.size(), kSampledFiles); ++position) {
    if (auto one = sample(inputs.demuxer_options(position), clip)) samples.push_back(*one);
  }
  if (samples.empty()) {
    facts.frame_count = inputs.size();
    return facts;
  }
  facts.width = samples.front().width;
  facts.height = samples.front().height;
  double frames = 0;
  bool is_one_codec = inputs.size() <= kSampledFiles;
  for (const Sample& one : samples) {
    frames += std::ceil(one.frames * static_cast<double>(clip.rounds) / clip.every);
    is_one_codec = is_one_codec && one.codec == samples.front().codec;
  }
  if (is_one_codec) facts.codec = samples.front().codec;
  frames *= static_cast<double>(inputs.size()) / static_cast<double>(samples.size());
  if (clip.rounds != 0) facts.frame_count = static_cast<uint64_t>(std::min(frames, kMostFrames));
  return facts;
}

}  // namespace framelane::video
