#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "framelane/diagnostic.h"
#include "modules/video/read/demuxer.h"
#include "modules/video/record/catalog.h"

namespace framelane::video {

struct RecordingOptions {
  bool sound = true;
  bool autorotate = true;
  bool backwards = false;
  AVCodecID codec = AV_CODEC_ID_NONE;  ///< If set, a file with another is refused.
  /// Hears why a file, or a part of it, is passed over. May be empty.
  std::function<void(const Recording&, Diagnostic)> on_trouble;
};

/// One recording's packets, with times that put its first picture at the recording's start. No call
/// throws Error: trouble is reported once, and ends the file.
class RecordingFile {
 public:
  /// Null if it cannot be read. One that is being written is no trouble, and a deleted one a
  /// warning.
  static std::unique_ptr<RecordingFile> open(const Recording& recording, RecordingOptions options);
  /// Use open().
  RecordingFile(Recording recording, RecordingOptions options);

  const Recording& recording() const { return recording_; }
  /// When the first picture is shown: the recording's start, rounded to the video's ticks.
  int64_t start_ns() const { return demuxer_->start_ns() + offset_ns(); }
  /// When the last picture ends, as far as the file says.
  int64_t stated_end_ns() const;

  std::optional<Packet> read();
  /// Goes to the last key frame that is shown by `time_ns`, or else to the first.
  void seek(int64_t time_ns);

  /// If `earlier` has been read to its end, and this goes on from there in the same form, takes on
  /// its tracks, so that one decoder serves both.
  bool continue_from(const RecordingFile& earlier);
  /// If the file has grown since it was opened, lets read() go on with the new packets.
  bool resume();

 private:
  void open_demuxer();
  void report(const Error& error);
  void warn_of_damage() const;
  /// From the file's times to ours: a whole number of the video's ticks.
  int64_t offset_ns() const;

  const Recording recording_;
  const RecordingOptions options_;
  std::unique_ptr<Demuxer> demuxer_;
  std::shared_ptr<const Track> video_;  ///< Stands in for the demuxer's, as do its side tracks.
  uintmax_t size_ = 0;
  bool was_being_written_ = false;
  bool has_ended_ = false;
  bool has_met_picture_ = false;
  bool has_reported_ = false;
  std::map<int, int64_t> last_dts_;  ///< Of each stream, as read since the last seek.
  std::map<int, int64_t> resumed_after_dts_;
  std::optional<int64_t> latest_picture_ns_;
  int64_t end_ns_ = 0;
};

}  // namespace framelane::video
