#include "modules/video/record/archive_survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <set>
#include <span>

#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

constexpr size_t kDeepestFolder = 32;
constexpr std::string_view kFileSystemsOwnFolder = "lost+found/";

std::string path_of(std::span<const std::string> names) {
  std::string path;
  for (const std::string& name : names) path += name + '/';
  return path;
}

[[noreturn]] void throw_refusal(const StoredRecording& recording, int error) {
  throw Error("E697",
              fmt::format("cannot delete '{}': {}", recording.path(), io::error_text(error)),
              "Run as a user who may read the file and write to its folder.");
}

void remove_emptied_folders(const ConfinedFolder& archive, const StoredRecording& recording) {
  const auto remove = [&](const std::string& parent, std::string name) {
    name.pop_back();
    const std::optional<ConfinedFolder> folder = archive.descend(parent);
    return folder && folder->remove_empty_folder(name);
  };
  if (remove(recording.tree + recording.day, recording.hour)) remove(recording.tree, recording.day);
}

}  // namespace

std::optional<Omission> ArchiveSurvey::visit_next_folder(const ConfinedFolder& archive) {
  const Trail trail = std::move(unvisited_.back());
  unvisited_.pop_back();
  const std::string path = path_of(trail);
  std::optional<Omission> omission;
  if (const std::optional<ConfinedFolder> folder = archive.descend(path)) {
    for (const std::string& name : folder->names()) {
      const std::optional<struct stat> status = folder->status_of(name);
      if (status && S_ISREG(status->st_mode)) add_file(trail, name, *status);
      if (status && S_ISDIR(status->st_mode) && trail.size() < kDeepestFolder) {
        unvisited_.emplace_back(trail).push_back(name);
      }
    }
  } else if (const int error = errno; error != ENOENT && path != kFileSystemsOwnFolder) {
    omission = {path, error};
  }
  if (is_complete()) put_in_order();
  return omission;
}

void ArchiveSurvey::add_file(const Trail& trail, const std::string& name,
                             const struct stat& status) {
  bytes_ += status.st_size;
  const std::optional<int64_t> epoch_ms = epoch_ms_in_name(name);
  if (!epoch_ms || trail.size() < 2) return;
  const std::string& day = trail[trail.size() - 2];
  if (!is_filed_under(*epoch_ms, day, trail.back())) return;
  recordings_.push_back({.tree = path_of(std::span(trail).first(trail.size() - 2)),
                         .day = day + '/',
                         .hour = trail.back() + '/',
                         .name = name,
                         .epoch_ms = *epoch_ms,
                         .bytes = static_cast<uint64_t>(status.st_size),
                         .inode = status.st_ino});
}

void ArchiveSurvey::put_in_order() {
  std::ranges::sort(recordings_, {}, [](const StoredRecording& recording) {
    return std::tie(recording.epoch_ms, recording.tree);
  });
  std::set<std::string_view> trees;
  std::for_each(recordings_.rbegin(), recordings_.rend(), [&](StoredRecording& recording) {
    recording.is_newest_of_tree = trees.insert(recording.tree).second;
  });
}

Deletion delete_recording(const ConfinedFolder& archive, const StoredRecording& recording,
                          double idle_seconds) {
  const auto folder = archive.descend(recording.tree + recording.day + recording.hour);
  const auto status = folder ? folder->status_of(recording.name) : std::nullopt;
  if (!status || !S_ISREG(status->st_mode) || status->st_ino != recording.inode) {
    return Deletion::Gone;
  }
  const io::Descriptor file = folder->open_file(recording.name);
  if (file) {
    const bool is_fresh = std::difftime(std::time(nullptr), status->st_mtime) < idle_seconds;
    if (is_being_written(file.get()) ||
        (recording.is_newest_of_tree && idle_seconds > 0 && is_fresh)) {
      return Deletion::InUse;
    }
  }
  if (!file || !folder->remove_file(recording.name)) {
    if (errno == ENOENT) return Deletion::Gone;
    throw_refusal(recording, errno);
  }
  remove_emptied_folders(archive, recording);
  return Deletion::Done;
}

}  // namespace framelane::video
