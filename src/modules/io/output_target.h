#pragma once

#include <span>
#include <string>
#include <string_view>

#include "framelane/properties.h"
#include "modules/io/path_template.h"

namespace framelane::io {

/// What a FileWriter can write.
struct OutputFormat {
  std::string_view name;
  std::string_view extension;  ///< Empty when each frame keeps its source's.
  KindSet kinds;
  std::string_view codec;
  bool gathers = false;  ///< Many frames may share a file.
  std::string_view other_extension;
  std::string (*text_of)(const FrameData&) = nullptr;  ///< For a format of text: a frame's lines.
};

std::span<const OutputFormat> output_formats();

/// The `path` property. A folder stands for files in it that are named like their sources.
std::string output_template(const Properties& properties);
/// `path` is output_template(). Where that stands for a folder, the names also get the index.
std::string numbered_if_folder(std::string path, const Properties& properties, int digits);

/// Whether the frame is one of many that have its source's name, as a video's are.
inline bool is_of_sequence(const FrameInfo& frame) { return frame.source && frame.duration_ns > 0; }

/// Under `{ext}` a picture keeps its source's extension or becomes PNG, as its content decides.
enum class Guess { Likely, Alternative };

/// Where a FileWriter's frames go, and in what form.
class OutputTarget {
 public:
  /// Reads `path` and `format`. Throws Error if they name no format.
  explicit OutputTarget(const Properties& properties);
  /// For a writer with formats of its own, which outlive the target.
  OutputTarget(const Properties& properties, const OutputFormat& format);

  const OutputFormat& format() const { return *format_; }
  /// Whether it is standard output, a device or a pipe.
  bool is_stream() const { return is_stream_; }
  bool is_one_file() const { return !path_.has_placeholder(); }
  /// Whether all frames go to one place, which is path_for() any frame.
  bool gathers() const { return is_stream_ || (format_->gathers && !path_.has_placeholder()); }
  /// Whether the frames of each sequence go to one place.
  bool gathers_sequences() const { return format_->gathers && !path_.has_index(); }
  bool has_index() const { return path_.has_index(); }
  std::string path_for(const FrameData& frame) const;
  /// For a frame that has a source, but has not been read.
  std::string guess_path_for(const FrameInfo& frame, Guess guess) const;

 private:
  OutputTarget(const std::string& path, const Properties& properties, const OutputFormat* format);

  bool keeps_extension() const { return format_->extension.empty() || format_->name == "bin"; }
  const PathTemplate& template_for(const FrameInfo& frame) const {
    return is_of_sequence(frame) ? sequence_path_ : path_;
  }

  PathTemplate path_;
  bool is_stream_;
  const OutputFormat* format_;
  PathTemplate sequence_path_;
};

}  // namespace framelane::io
