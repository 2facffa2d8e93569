#include "modules/video/write/container.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace framelane::video {
namespace {

const Container kFileContainers[] = {
    {.name = "mp4",
     .muxer = "mp4",
     .other_extensions = {"m4v"},
     .video = {"h264", "hevc", "vp9", "av1", "mjpeg", "mpeg4", "mpeg2video", "mpeg1video"},
     .sound = {"aac", "mp3", "mp2", "ac3", "eac3", "opus", "alac", "flac"},
     .negative_times = NegativeTimes::Any,
     .is_general = true},
    {.name = "mov",
     .muxer = "mov",
     .video = {"h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "prores", "dnxhd"},
     .sound = {"aac", "mp3", "ac3", "eac3", "alac", "pcm_s16le", "pcm_s16be", "pcm_s24le",
               "pcm_s24be"},
     .negative_times = NegativeTimes::Any,
     .is_general = true},
    {.name = "mkv",
     .muxer = "matroska",
     .video = {"h264", "hevc", "vp8", "vp9", "av1", "mjpeg", "mpeg4", "mpeg2video", "mpeg1video",
               "ffv1", "prores", "theora"},
     .sound = {"aac",       "mp3",       "mp2",       "ac3",       "eac3",
               "dts",       "truehd",    "opus",      "vorbis",    "alac",
               "flac",      "pcm_u8",    "pcm_s16le", "pcm_s16be", "pcm_s24le",
               "pcm_s24be", "pcm_s32le", "pcm_f32le", "pcm_alaw",  "pcm_mulaw"},
     .negative_times = NegativeTimes::OfDecoding,
     .is_general = true},
    {.name = "webm",
     .muxer = "webm",
     .video = {"vp9", "vp8", "av1"},
     .sound = {"opus", "vorbis"},
     .negative_times = NegativeTimes::OfDecoding},
    {.name = "ts",
     .muxer = "mpegts",
     .video = {"h264", "hevc", "mpeg2video", "mpeg1video"},
     .sound = {"aac", "mp3", "mp2", "ac3", "eac3", "dts", "opus"},
     .needs_start_codes = true,
     .is_general = true},
    {.name = "avi",
     .muxer = "avi",
     .video = {"h264", "mjpeg", "mpeg4", "vp8", "vp9", "ffv1"},
     .sound = {"aac", "mp3", "mp2", "ac3", "pcm_u8", "pcm_s16le", "pcm_alaw", "pcm_mulaw"},
     .needs_start_codes = true},
    {.name = "h264",
     .muxer = "h264",
     .other_extensions = {"264"},
     .video = {"h264"},
     .needs_start_codes = true},
    {.name = "hevc",
     .muxer = "hevc",
     .other_extensions = {"h265", "265"},
     .video = {"hevc"},
     .needs_start_codes = true},
};

const Container kRtsp{
    .name = "rtsp",
    .muxer = "rtsp",
    .video = {"h264", "hevc", "vp8", "vp9", "mjpeg", "mpeg4", "mpeg2video", "mpeg1video"},
    .sound = {"aac", "mp3", "mp2", "opus", "pcm_alaw", "pcm_mulaw", "pcm_s16be"},
    .needs_start_codes = true};

}  // namespace

bool Container::holds(std::string_view codec) const {
  return std::ranges::count(video, codec) + std::ranges::count(sound, codec) > 0;
}

std::span<const Container> file_containers() { return kFileContainers; }

const Container& container_for_muxer(std::string_view muxer) {
  if (muxer == kRtsp.muxer) return kRtsp;
  const auto* found = std::ranges::find(kFileContainers, muxer, &Container::muxer);
  if (found == std::end(kFileContainers)) {
    throw std::logic_error("no container is called " + std::string(muxer));
  }
  return *found;
}

}  // namespace framelane::video
