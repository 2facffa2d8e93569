#pragma once

#include <functional>
#include <memory>

#include "modules/video/encode/picture_clock.h"
#include "modules/video/write/interleaver.h"
#include "modules/video/write/video_file.h"

namespace framelane::video {

struct SegmenterOptions {
  /// A file starts at the first key frame after each multiple of this, where the codec or the size
  /// changes, and after somebody has removed the open one. With zero there is one file.
  int64_t segment_ns = 0;
  bool sound = true;
  /// Opens the file, counted from 0, that starts with `key`. With null its packets are passed over.
  std::function<std::unique_ptr<VideoFile>(const Packet& key, uint64_t number)> open;
};

/// Writes one stream to files that each play alone. Every packet of sound goes to the file that has
/// its time. Calls throw as VideoFile's do.
class Segmenter {
 public:
  explicit Segmenter(SegmenterOptions options);

  void write(const Packet& packet);
  /// False if some file was not written for want of a key frame that it could start with.
  bool close();

 private:
  void pass_on(bool at_end);
  bool starts_next_file(const Packet& video);
  void open_next(const Packet& key);
  void close_file();

  SegmenterOptions options_;
  Interleaver interleaver_;
  TimeGrid cuts_;
  std::unique_ptr<VideoFile> file_;
  uint64_t opened_ = 0;
  bool has_shown_picture_ = false;
  bool all_had_video_ = true;
};

}  // namespace framelane::video
