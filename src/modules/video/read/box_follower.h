#pragma once

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace framelane::video {

/// Follows the outermost boxes of an MP4 as its bytes go by, to tell whether it ends between two.
class BoxFollower {
 public:
  void take(std::span<const uint8_t> bytes) {
    while (!bytes.empty() && !is_open_ended_) {
      const size_t passed = std::min<uint64_t>(body_left_, bytes.size());
      body_left_ -= passed;
      if (passed == 0) take_header_byte(bytes.front());
      bytes = bytes.subspan(std::max<size_t>(passed, 1));
    }
  }

  bool is_within_box() const { return !is_open_ended_ && (body_left_ > 0 || header_bytes_ > 0); }

 private:
  /// A header is a length and a type. A length of 1 says that one of 64 bits follows, and 0 that
  /// the box lasts to the end.
  void take_header_byte(uint8_t byte) {
    header_[header_bytes_++] = byte;
    const bool is_long = AV_RB32(header_.data()) == 1;
    if (header_bytes_ < (is_long ? 16U : 8U)) return;
    const uint64_t length = is_long ? AV_RB64(&header_[8]) : AV_RB32(header_.data());
    is_open_ended_ = length < header_bytes_;
    body_left_ = length - header_bytes_;
    header_bytes_ = 0;
  }

  std::array<uint8_t, 16> header_{};
  size_t header_bytes_ = 0;
  uint64_t body_left_ = 0;
  bool is_open_ended_ = false;
};

}  // namespace framelane::video
