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
};

std::span<const OutputFormat> output_formats();

/// The `path` property. A folder stands for files in it that are named like their sources.
std::string output_template(const Properties& properties);

/// Where a FileWriter's frames go, and in what form.
class OutputTarget {
 public:
  /// Reads `path` and `format`. Throws Error if they name no format.
  explicit OutputTarget(const Properties& properties);

  const OutputFormat& format() const { return *format_; }
  /// Whether it is standard output, a device or a pipe.
  bool is_stream() const { return is_stream_; }
  /// Whether all frames go to one place, which is path_for() any frame.
  bool gathers() const { return is_stream_ || (format_->gathers && !path_.has_placeholder()); }
  std::string path_for(const FrameData& frame) const;

 private:
  OutputTarget(const std::string& path, const Properties& properties);

  PathTemplate path_;
  bool is_stream_;
  const OutputFormat* format_;
};

}  // namespace framelane::io
