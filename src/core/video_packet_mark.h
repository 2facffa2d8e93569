#pragma once

#include <memory>
#include <string_view>

namespace framelane {

/// Attached to a packet of video, for steps that drop frames but know nothing of codecs.
struct VideoPacketMark {
  static constexpr std::string_view kAttachmentName = "video-packet-mark";

  bool is_key = false;  ///< Whether decoding can start here.

  static std::shared_ptr<const VideoPacketMark> of(bool is_key) {
    static constexpr VideoPacketMark kKey{true};
    static constexpr VideoPacketMark kOther{false};
    return {std::shared_ptr<const void>(), is_key ? &kKey : &kOther};
  }
};

}  // namespace framelane
