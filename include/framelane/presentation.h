#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace framelane {

/// Where a 4:2:0 chroma sample lies among its four pixels.
enum class ChromaSite { Center, Left, TopLeft };

/// The timestamps of a video that its reader can play again from any time.
struct ReplaySpan {
  int64_t start_ns = 0;
  std::optional<int64_t> length_ns;
};

/// How a decoded video picture is to be shown. A picture without it is upright, and has square
/// pixels and centred chroma.
struct Presentation {
  static constexpr std::string_view kAttachmentName = "presentation";

  double shape = 1;         ///< Width over height, in pixels, of the picture as it was decoded.
  double pixel_aspect = 1;  ///< Of that picture.
  int orientation = 1;      ///< What the decoder left undone, by EXIF's numbers.
  ChromaSite chroma = ChromaSite::Center;
  bool live = false;
  /// Set if the reader lingers. It then takes these commands, each with the id of its `stream`:
  /// `replay` ends the stream and begins it anew at `time`, in seconds from the span's start;
  /// `release` lets a reader that has reached the end finish.
  std::optional<ReplaySpan> replay;
};

}  // namespace framelane
