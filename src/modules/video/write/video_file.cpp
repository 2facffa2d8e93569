#include "modules/video/write/video_file.h"

#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>

namespace framelane::video {

std::unique_ptr<VideoFile> VideoFile::open(const std::string& path, const OverwritePolicy& policy,
                                           MuxerOptions options, Naming naming) {
  std::unique_ptr<OutputFile> file = OutputFile::open(path, policy);
  if (!file) return nullptr;
  // Where the file system has no locks, the file is written all the same.
  if (!is_stream(path)) flock(file->descriptor(), LOCK_EX | LOCK_NB);
  options.descriptor = file->descriptor();
  options.name = path;
  options.on_playable = [output = file.get(), naming, then = std::move(options.on_playable)] {
    if (naming == Naming::OncePlayable) output->publish();
    if (then) then();
  };
  options.on_write_error = [output = file.get()](int error) {
    if (error == EPIPE) output->fail(error);
  };
  return std::make_unique<VideoFile>(std::move(file), std::move(options));
}

std::optional<Diagnostic> VideoFile::removal() const {
  if (!file_->was_removed()) return std::nullopt;
  return Diagnostic{.code = "E660",
                    .message = fmt::format(
                        "'{}' was removed while it was written, so its frames are lost", name_)};
}

bool VideoFile::close() {
  if (!muxer_.has_video()) return false;
  muxer_.close();
  if (const auto lost = removal(); lost && report_) report_(*lost);
  file_->commit();
  return true;
}

}  // namespace framelane::video
