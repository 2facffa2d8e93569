// FFmpeg's objects with owners, and its errors as ours.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/dict.h>
}

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace framelane::video {

/// For FFmpeg's functions that free an object and clear the pointer.
template <auto Free>
struct FreeWith {
  template <class T>
  void operator()(T* object) const {
    Free(&object);
  }
};

using AvPacket = std::unique_ptr<AVPacket, FreeWith<av_packet_free>>;
using AvFrame = std::unique_ptr<AVFrame, FreeWith<av_frame_free>>;
using AvBuffer = std::unique_ptr<AVBufferRef, FreeWith<av_buffer_unref>>;
using AvCodecContext = std::unique_ptr<AVCodecContext, FreeWith<avcodec_free_context>>;
using AvParameters = std::unique_ptr<AVCodecParameters, FreeWith<avcodec_parameters_free>>;

/// Throws std::bad_alloc for null.
template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

inline AvPacket new_packet() { return AvPacket(allocated(av_packet_alloc())); }
inline AvFrame new_frame() { return AvFrame(allocated(av_frame_alloc())); }
inline AvParameters new_parameters() { return AvParameters(allocated(avcodec_parameters_alloc())); }

using Options = std::map<std::string, std::string>;

/// Options for one call, which removes those that it knows.
class Dictionary {
 public:
  explicit Dictionary(const Options& options);
  ~Dictionary() { av_dict_free(&entries_); }
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  AVDictionary** get() { return &entries_; }
  Options remaining() const;

 private:
  AVDictionary* entries_ = nullptr;
};

Options to_options(const AVDictionary* entries);

/// What `status` means, with the last complaint that FFmpeg made on this thread, if there was one
/// since forget_complaint(). FFmpeg's log is never printed.
std::string explain(int status);
void forget_complaint();

inline constexpr AVRational kNanoseconds{1, 1'000'000'000};

inline int64_t to_nanoseconds(int64_t ticks, AVRational time_base) {
  return av_rescale_q(ticks, time_base, kNanoseconds);
}

inline int64_t to_ticks(int64_t nanoseconds, AVRational time_base) {
  return av_rescale_q(nanoseconds, kNanoseconds, time_base);
}

}  // namespace framelane::video
