#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/output_file.h"
#include "modules/video/write/muxer.h"

namespace framelane::video {

enum class Naming { OncePlayable, OnceComplete };

/// A video file that grows under its name. It gets that name, and replaces an older file, only once
/// it plays: at its first flush, or in close(). It is under an exclusive flock() until it is
/// closed. Calls throw as OutputFile's and Muxer's do, and after that only the destructor may
/// follow.
class VideoFile {
 public:
  /// Makes missing folders. Null when the file exists and the policy is to skip it. The descriptor
  /// and the name in `options` are set here, and its `on_playable` is called once the file has its
  /// name.
  static std::unique_ptr<VideoFile> open(const std::string& path, const OverwritePolicy& policy,
                                         MuxerOptions options,
                                         Naming naming = Naming::OncePlayable);

  /// Use open().
  VideoFile(std::unique_ptr<OutputFile> file, MuxerOptions options)
      : file_(std::move(file)),
        name_(options.name),
        report_(options.report),
        muxer_(std::move(options)) {}

  bool can_continue_with(const Packet& packet) const { return muxer_.can_continue_with(packet); }
  void write(const Packet& packet) { muxer_.write(packet); }
  /// The error that says so, if somebody has removed the file.
  std::optional<Diagnostic> removal() const;
  /// False, with nothing left behind, if no key frame came. A removal is reported, not thrown.
  bool close();

 private:
  std::unique_ptr<OutputFile> file_;
  std::string name_;
  std::function<void(Diagnostic)> report_;
  Muxer muxer_;
};

}  // namespace framelane::video
