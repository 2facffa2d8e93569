#include "modules/io/finished_outputs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include "modules/io/image_header.h"
#include "modules/io/posix_file.h"

namespace framelane::io {
namespace {

constexpr const char* kMarkAttribute = "user.framelane.finished";
constexpr size_t kLongestMark = 64;

/// Stands in for the attribute on a file system that has none.
std::string mark_file_of(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  return fmt::format("{}.{}.finished", path.substr(0, name), path.substr(name));
}

/// It holds only for as long as the file stays as it is.
std::optional<std::string> mark_for(const std::string& path, uint64_t file_count) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return fmt::format("{} {} {}\n", file_count, status.st_size, status.st_mtime);
}

/// A mark that cannot be made only costs a later run the work of writing the stream again.
void put_mark(const std::string& path, uint64_t file_count, bool may_add_file) {
  const std::optional<std::string> mark = mark_for(path, file_count);
  if (!mark || setxattr(path.c_str(), kMarkAttribute, mark->data(), mark->size(), 0) == 0) return;
  if (may_add_file) std::ofstream(mark_file_of(path)) << *mark;
}

std::string read_mark(const std::string& path) {
  std::array<char, kLongestMark> mark{};
  const ssize_t size = getxattr(path.c_str(), kMarkAttribute, mark.data(), mark.size());
  return size > 0 ? std::string(mark.data(), size)
                  : read_file_start(mark_file_of(path), kLongestMark);
}

FrameData half_of(FrameData frame, int half, const InputFile& input) {
  frame.info = input.split(frame.info, half);
  return frame;
}

bool has_frame(const FrameData& frame, const InputFile& input, const FramePaths& path_of) {
  const std::string likely = path_of(frame, input, Guess::Likely);
  if (is_whole_file(likely)) return true;
  const std::string other = path_of(frame, input, Guess::Alternative);
  return !input.has_rival && other != likely && is_whole_file(other);
}

bool has_stream(const InputFile& input, const OutputTarget& target, const FramePaths& path_of) {
  FrameData frame = input.frames.front();
  const std::optional<uint64_t> count = marked_file_count(path_of(frame, input, Guess::Likely));
  if (!count || input.split) return false;
  // The mark vouches for a gathered file, which may well be empty.
  if (*count == 1 && target.format().gathers) return true;
  if (input.kind == InputFile::Kind::Sequence) return has_all_frames(input, path_of);
  for (; frame.info.index < *count; ++frame.info.index) {
    const std::string path = path_of(frame, input, Guess::Likely);
    if (target.format().gathers ? access(path.c_str(), F_OK) != 0 : !is_whole_file(path)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool is_whole_file(const std::string& path) {
  constexpr std::pair<std::string_view, std::string_view> kEnds[] = {
      {"\xFF\xD8\xFF", "\xFF\xD9"}, {"\x89PNG", "IEND"}, {"%PDF", "%%EOF"}};
  constexpr off_t kEndBytes = 8;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const auto bytes_at = [&](off_t offset) {
    std::string bytes(kEndBytes, '\0');
    bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), offset), 0));
    return bytes;
  };
  const std::string start = bytes_at(0);
  for (const auto& [signature, ending] : kEnds) {
    if (!start.starts_with(signature)) continue;
    return bytes_at(status.st_size - kEndBytes).find(ending) != std::string::npos;
  }
  return !start.empty();
}

std::optional<uint64_t> marked_file_count(const std::string& path) {
  const std::string mark = read_mark(path);
  uint64_t count = 0;
  std::from_chars(mark.data(), mark.data() + mark.size(), count);
  return mark_for(path, count) == mark ? std::optional(count) : std::nullopt;
}

StreamMarker::StreamMarker(const StepSetup& setup)
    : has_frame_limit_(setup.frame_limit.has_value()),
      may_add_files_(setup.selection && setup.selection->resumes()) {}

void StreamMarker::file_begun(uint32_t stream, const std::string& path) {
  const std::lock_guard lock(mutex_);
  Stream& files = streams_[stream];
  if (files.begun++ == 0) files.first_path = path;
}

void StreamMarker::file_written(uint32_t stream, uint64_t count) {
  const std::lock_guard lock(mutex_);
  streams_[stream].written += count;
  settle(stream);
}

void StreamMarker::spoil(uint32_t stream) {
  const std::lock_guard lock(mutex_);
  streams_[stream].is_spoilt = true;
}

void StreamMarker::on_event(const Event& event, const StepContext& context) {
  if (event.kind == EventKind::Gap) spoil(event.info.stream);
  if (event.kind != EventKind::EndStream) return;
  const std::lock_guard lock(mutex_);
  Stream& files = streams_[event.info.stream];
  files.has_ended = true;
  files.is_spoilt = files.is_spoilt || has_frame_limit_ || context.stop_requested();
  settle(event.info.stream);
}

void StreamMarker::settle(uint32_t id) {
  const Stream& files = streams_[id];
  if (!files.has_ended || files.written < files.begun) return;
  if (!files.is_spoilt && files.begun > 0) put_mark(files.first_path, files.begun, may_add_files_);
  streams_.erase(id);
}

void name_frames(const InputFile& input, const FramePaths& path_of, OutputNames& names) {
  const auto add = [&](const FrameData& frame) {
    names.paths.push_back(path_of(frame, input, Guess::Likely));
    std::string other = path_of(frame, input, Guess::Alternative);
    if (other != names.paths.back()) names.alternatives.push_back(std::move(other));
  };
  for (const FrameData& frame : input.frames) {
    if (!input.split) add(frame);
    for (int half = 0; input.split && half <= 2; ++half) add(half_of(frame, half, input));
  }
}

bool has_all_frames(const InputFile& input, const FramePaths& path_of) {
  return std::ranges::all_of(input.frames, [&](const FrameData& frame) {
    if (!input.split) return has_frame(frame, input, path_of);
    const FrameData whole = half_of(frame, 0, input);
    const FrameData left = half_of(frame, 1, input);
    if (has_frame(left, input, path_of)) return has_frame(half_of(frame, 2, input), input, path_of);
    return has_frame(whole, input, path_of);
  });
}

Facts writer_facts(const Properties& properties, SelectionFacts selection,
                   std::function<bool(const InputFile&)> has_finished) {
  if (const std::string& exists = properties.text("exists"); exists != "replace") {
    selection.objection_to_resuming =
        fmt::format("exists={} would not let a half-written output be replaced", exists);
  }
  selection.has_finished = std::move(has_finished);
  return facts_with(std::move(selection));
}

Facts writer_facts(const Properties& properties, const OutputTarget& target) {
  const FramePaths path_of = [target](const FrameData& frame, const InputFile&, Guess guess) {
    return target.guess_path_for(frame.info, guess);
  };
  const auto outputs = [target, path_of](const InputFile& input) {
    OutputNames names{.are_shared = target.is_one_file()};
    if (!target.is_stream()) name_frames(input, path_of, names);
    return names;
  };
  return writer_facts(properties, {.outputs = outputs}, [target, path_of](const InputFile& input) {
    if (input.kind != InputFile::Kind::Stills) return has_stream(input, target, path_of);
    return !target.gathers() && has_all_frames(input, path_of);
  });
}

}  // namespace framelane::io
