#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <string_view>
#include <utility>

namespace framelane::video {

/// While it lives, notices a demuxer on this thread passing over damage. Matroska's does so up to
/// the next cluster, and tells only the log.
class DamageWatch {
 public:
  explicit DamageWatch(const AVFormatContext& container)
      : container_(container), outer_(std::exchange(current(), this)) {}
  ~DamageWatch() { current() = outer_; }
  DamageWatch(const DamageWatch&) = delete;
  DamageWatch& operator=(const DamageWatch&) = delete;

  bool has_seen_damage() const { return has_seen_damage_; }
  /// For a watch over the opening, once that has succeeded. Other demuxers log harmless errors
  /// then.
  bool has_seen_damaged_start() const {
    return has_seen_damage_ && std::string_view(container_.iformat->name).starts_with("matroska");
  }

  /// For each error in FFmpeg's log. One at the end of the bytes tells of a cut, not of damage.
  static void note_error(const void* source) {
    DamageWatch* watch = current();
    if (watch == nullptr || source != &watch->container_) return;
    const AVIOContext* bytes = watch->container_.pb;
    watch->has_seen_damage_ |= bytes != nullptr && bytes->eof_reached == 0;
  }

 private:
  static DamageWatch*& current() {
    thread_local DamageWatch* watch = nullptr;
    return watch;
  }

  const AVFormatContext& container_;
  DamageWatch* outer_;
  bool has_seen_damage_ = false;
};

}  // namespace framelane::video
