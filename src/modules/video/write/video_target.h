#pragma once

#include <string>
#include <vector>

#include "framelane/properties.h"
#include "modules/io/path_template.h"
#include "modules/video/write/container.h"

namespace framelane::video {

/// Where a VideoWriter's streams go, and in which container.
class VideoTarget {
 public:
  /// Reads `path`, `format` and `segment`. Throws Error if they name no container, or give every
  /// segment the same name.
  explicit VideoTarget(const Properties& properties);

  /// Whether it is standard output, a device or a pipe.
  bool is_stream() const { return is_stream_; }
  bool is_one_file() const { return !path_.has_placeholder(); }
  /// One that holds every video which container_for() has a place for.
  const Container& widest_container() const;
  /// Where the path leaves it open, the source's own if that holds `codec`, or else MP4 or MKV.
  const Container& container_for(const FrameInfo& stream, std::string_view codec) const;
  std::string path_for(FrameInfo stream, uint64_t segment, const Container& container) const;
  /// Those that container_for() may give, whatever the codec, and the likeliest first.
  std::vector<const Container*> possible_containers(const FrameInfo& stream) const;

 private:
  VideoTarget(const std::string& path, const Properties& properties);

  io::PathTemplate path_;
  bool is_stream_;
  const Container* container_;  // Null where each stream has its own.
};

}  // namespace framelane::video
