#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace framelane::video {

/// Which of a container's times may lie below zero.
enum class NegativeTimes { Any, OfDecoding, None };

/// What a container holds. Codecs go by FFmpeg's names, and the first of a list is the one to
/// encode to.
struct Container {
  std::string_view name;   ///< Also its usual extension.
  std::string_view muxer;  ///< FFmpeg's name.
  std::vector<std::string_view> other_extensions;
  std::vector<std::string_view> video;
  std::vector<std::string_view> sound;
  NegativeTimes negative_times = NegativeTimes::None;
  bool needs_start_codes = false;  ///< In H.264 and HEVC, with the headers at each key frame.
  /// Whether it holds what cameras send, so that a video of unknown codec is taken as it comes.
  bool is_general = false;

  bool is_mp4() const { return negative_times == NegativeTimes::Any; }
  bool holds(std::string_view codec) const;
};

/// Those that are written to files.
std::span<const Container> file_containers();
/// By FFmpeg's name. Throws std::logic_error for one that Muxer does not know.
const Container& container_for_muxer(std::string_view muxer);

}  // namespace framelane::video
