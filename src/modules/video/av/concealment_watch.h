#pragma once

#include <atomic>

#include "modules/video/av/library.h"

namespace framelane::video {

/// Notices when a decoder patches up a picture. With frame threads FFmpeg 5.1 may hand the picture
/// over without its error flags, and says so only in its log, from one of those threads.
class ConcealmentWatch {
 public:
  /// Takes the `opaque` field of a decoder that is not open yet.
  explicit ConcealmentWatch(AVCodecContext& decoder);
  ~ConcealmentWatch();
  ConcealmentWatch(const ConcealmentWatch&) = delete;
  ConcealmentWatch& operator=(const ConcealmentWatch&) = delete;

  /// Whether a picture was patched since the last call. It may be one that is still held back.
  bool take() { return noticed_.exchange(false); }

  /// For every line of FFmpeg's log.
  static void read_log(void* source, const char* format);

 private:
  std::atomic<bool> noticed_ = false;
};

}  // namespace framelane::video
