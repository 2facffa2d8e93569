#pragma once

extern "C" {
#include <libavformat/avio.h>
}

#include <functional>
#include <span>

namespace framelane::video {

/// Lets FFmpeg write to an open file or pipe, whose name it never sees.
class DescriptorIo {
 public:
  /// `should_give_up` is asked once a pipe has been full for two seconds.
  DescriptorIo(int descriptor, std::function<bool()> should_give_up);
  ~DescriptorIo();
  DescriptorIo(const DescriptorIo&) = delete;
  DescriptorIo& operator=(const DescriptorIo&) = delete;

  AVIOContext* get() const { return context_; }
  /// The errno of the write that failed; zero while none has.
  int error() const { return error_; }
  /// Hands all to the system. If a later write fails, a file is cut back to here.
  void flush();

 private:
  int write(std::span<const uint8_t> bytes);
  bool wait_for_room();
  int fail(int error);

  const int descriptor_;
  const bool is_seekable_;
  std::function<bool()> should_give_up_;
  AVIOContext* context_ = nullptr;
  int error_ = 0;
  int64_t flushed_size_ = 0;
};

}  // namespace framelane::video
