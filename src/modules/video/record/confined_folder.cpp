#include "modules/video/record/confined_folder.h"

#include <dirent.h>
#include <fcntl.h>

#include <cerrno>
#include <cstdlib>

namespace framelane::video {
namespace {

constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

}  // namespace

std::optional<ConfinedFolder> ConfinedFolder::open(const std::string& path) {
  return adopt(::open(path.c_str(), kFolderFlags));
}

std::optional<ConfinedFolder> ConfinedFolder::adopt(int descriptor) {
  io::Descriptor owned(descriptor);
  struct stat status {};
  if (!owned || fstat(descriptor, &status) != 0) return std::nullopt;
  return ConfinedFolder(std::move(owned), status.st_dev);
}

std::optional<ConfinedFolder> ConfinedFolder::child(std::string_view name) const {
  auto folder =
      adopt(openat(descriptor_.get(), std::string(name).c_str(), kFolderFlags | O_NOFOLLOW));
  if (folder && folder->device_ != device_) {
    folder.reset();
    errno = EXDEV;
  }
  return folder;
}

std::optional<ConfinedFolder> ConfinedFolder::descend(std::string_view path) const {
  std::optional<ConfinedFolder> folder = child(".");
  for (size_t slash = path.find('/'); folder && slash != path.npos; slash = path.find('/')) {
    folder = folder->child(path.substr(0, slash));
    path.remove_prefix(slash + 1);
  }
  return folder;
}

std::vector<std::string> ConfinedFolder::names() const {
  std::vector<std::string> names;
  dirent** entries = nullptr;
  const int count = scandirat(descriptor_.get(), ".", &entries, nullptr, nullptr);
  for (int index = 0; index < count; ++index) {
    const std::string_view name = entries[index]->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
    free(entries[index]);
  }
  free(entries);
  return names;
}

std::optional<struct stat> ConfinedFolder::status_of(const std::string& name) const {
  struct stat status {};
  if (fstatat(descriptor_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
  return status;
}

io::Descriptor ConfinedFolder::open_file(const std::string& name) const {
  return io::Descriptor(openat(descriptor_.get(), name.c_str(),
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

bool ConfinedFolder::remove_file(const std::string& name) const {
  return unlinkat(descriptor_.get(), name.c_str(), 0) == 0;
}

bool ConfinedFolder::remove_empty_folder(const std::string& name) const {
  return unlinkat(descriptor_.get(), name.c_str(), AT_REMOVEDIR) == 0;
}

}  // namespace framelane::video
