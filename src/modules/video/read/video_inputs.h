#pragma once

#include "modules/io/file_list.h"
#include "modules/video/read/clip.h"

namespace framelane::video {

/// The files that a VideoReader reads, or its one pipe or address.
struct VideoInputs {
  std::shared_ptr<const io::FileList> files;  ///< Null for an address.
  std::string url;
  bool is_standard_input = false;
  bool is_pipe = false;

  size_t size() const { return files ? files->size() : 1; }
  Source source(size_t position) const;
  DemuxerOptions demuxer_options(size_t position) const;
};

/// Throws Error if `path` stands for nothing.
VideoInputs find_videos(const std::string& path, bool recursive);

/// The size, the codec and an estimate of the frames to be sent, from the first few headers.
Facts sample_videos(const VideoInputs& inputs, const ClipOptions& clip);

}  // namespace framelane::video
