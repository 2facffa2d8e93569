#pragma once

#include <functional>
#include <string>

#include "core/output_file.h"
#include "framelane/schema.h"
#include "modules/video/av/packet.h"

namespace framelane::video {

struct Destination {
  std::string path;
  std::string muxer;  ///< FFmpeg's name.
  Options metadata;
};

struct WriteOptions {
  int64_t segment_ns = 0;  ///< As in SegmenterOptions.
  int64_t flush_ns = 1'000'000'000;
  bool sound = true;
  bool is_stream = false;  ///< Whether a write may wait, as for a pipe.
  OverwritePolicy policy;
  /// For the file, counted from 0, that starts with `key`. `stream` is of the stream's first frame.
  /// Calls for different streams may overlap.
  std::function<Destination(const FrameInfo& stream, const Packet& key, uint64_t number)> place;
};

/// The seconds for WriteOptions::segment_ns.
PropertySpec segment_property(std::string help);
/// The seconds for WriteOptions::flush_ns.
PropertySpec flush_property(std::string name);

/// Writes each stream to its own files. A stream that fails ends the run if there is no other.
std::unique_ptr<Step> make_write_step(WriteOptions options, const StepSetup& setup);

}  // namespace framelane::video
