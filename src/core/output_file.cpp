#include "core/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <tuple>

#include "core/error_text.h"
#include "core/file_stamp.h"
#include "core/temporary_files.h"

namespace framelane {
namespace {

constexpr mode_t kNewFileMode = 0666;

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

/// With its slash.
std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// An unnamed file is given a name through its entry in /proc.
bool can_link_unnamed_files() {
  static const bool kCan = access("/proc/self/fd", X_OK) == 0;
  return kCan;
}

[[noreturn]] void throw_exists(const std::string& path) {
  throw Error("E612", fmt::format("'{}' already exists", path),
              "Remove it, or set exists=replace or exists=skip.");
}

void check_replaceable(const std::string& path, const struct stat& status,
                       const OverwritePolicy& policy) {
  if (policy.exists == IfExists::Fail) throw_exists(path);
  if (policy.is_protected && policy.is_protected({status.st_dev, status.st_ino})) {
    throw Error("E613", fmt::format("'{}' is an input of this pipeline, and is not replaced", path),
                "Write to another folder, or set overwrite_inputs=true.");
  }
}

/// The file that `path` leads to, so that replacing it keeps a link a link.
std::string follow_links(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_symlink(path, error)) return path;
  const std::filesystem::path target = std::filesystem::canonical(path, error);
  return error ? path : target.string();
}

/// Some file systems cannot refuse to replace. There, the check in open() has to do.
int rename_file(const std::string& from, const std::string& to, bool may_replace) {
  if (!may_replace) {
    const int result = renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
    if (result == 0 || errno == EEXIST) return result;
  }
  return std::rename(from.c_str(), to.c_str());
}

}  // namespace

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return is_standard_output(path) || std::filesystem::is_other(path, ignored);
}

std::unique_ptr<OutputFile> OutputFile::open(const std::string& path,
                                             const OverwritePolicy& policy) {
  auto output = std::make_unique<OutputFile>(path);
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (is_standard_output(path) || (exists && !S_ISREG(status.st_mode))) {
    output->open_in_place();
    return output;
  }
  if (exists) {
    if (policy.exists == IfExists::Skip) return nullptr;
    check_replaceable(path, status, policy);
    output->path_ = follow_links(path);
  }
  output->may_replace_ = policy.exists == IfExists::Replace;
  output->makes_folders_ = policy.makes_folders;
  output->open_unpublished();
  if (const std::string stamp = policy.stamp_for ? policy.stamp_for(path) : ""; !stamp.empty()) {
    stamp_file(output->file_.get(), stamp);
  }
  if (exists) fchmod(output->file_.get(), status.st_mode & ACCESSPERMS);
  return output;
}

std::unique_ptr<OutputFile> OutputFile::open_to_append(const std::string& path,
                                                       const OverwritePolicy& policy) {
  if (is_stream(path)) return open(path, policy);
  if (struct stat status{}; stat(path.c_str(), &status) == 0)
    check_replaceable(path, status, policy);
  auto output = std::make_unique<OutputFile>(path);
  output->makes_folders_ = policy.makes_folders;
  std::ignore = output->make_folder();
  output->has_name_ = true;
  output->file_ =
      Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_APPEND, kNewFileMode));
  if (!output->file_) output->fail(errno);
  return output;
}

OutputFile::~OutputFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void OutputFile::open_in_place() {
  has_name_ = is_stream_ = true;
  file_ = Descriptor(is_standard_output(path_)
                         ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                         : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  if (!file_) fail(errno);
}

void OutputFile::open_unpublished() {
  if (try_open_unpublished()) return;
  if (errno != ENOENT) fail(errno);
  const std::error_code error = make_folder();
  if (!try_open_unpublished()) fail(error ? error.value() : errno);
}

std::error_code OutputFile::make_folder() const {
  std::error_code error;
  if (makes_folders_) std::filesystem::create_directories(folder_of(path_), error);
  return error;
}

/// Prefers a file with no name, which not even a kill can leave behind.
bool OutputFile::try_open_unpublished() {
  constexpr int kFlags = O_WRONLY | O_CLOEXEC;
  if (can_link_unnamed_files()) {
    file_ = Descriptor(::open(folder_of(path_).c_str(), kFlags | O_TMPFILE, kNewFileMode));
    if (file_) return true;
    // If another thread makes the folder just now, a named file would be had where none is needed.
    if (errno == ENOENT) return false;
  }
  // Until it is locked, another run may take the file for abandoned, and remove it.
  do {
    temporary_path_.clear();
    std::string name = folder_of(path_) + temporary_file_name();
    file_ = Descriptor(::open(name.c_str(), kFlags | O_CREAT | O_EXCL, kNewFileMode));
    if (!file_) return false;
    temporary_path_ = std::move(name);
    hold_temporary();
  } while (access(temporary_path_.c_str(), F_OK) != 0 && errno == ENOENT);
  return true;
}

/// Through a descriptor of its own, since the file is closed before it is renamed.
void OutputFile::hold_temporary() {
  temporary_lock_ = Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  flock(temporary_lock_.get(), LOCK_EX);
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd wanted{.fd = file_.get(), .events = POLLOUT};
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void OutputFile::append_whole(const std::function<void()>& add) {
  const off_t size = is_stream_ ? -1 : lseek(file_.get(), 0, SEEK_END);
  try {
    add();
  } catch (const Error&) {
    if (size >= 0) std::ignore = ftruncate(file_.get(), size);
    throw;
  }
  if (was_removed())
    throw Error("E614", fmt::format("'{}' was removed while it was written", path_));
}

bool OutputFile::link_as(const std::string& name) const {
  const std::string handle = fmt::format("/proc/self/fd/{}", file_.get());
  return linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void OutputFile::publish() {
  link_unnamed();
  rename_temporary();
  has_name_ = true;
}

void OutputFile::commit() {
  link_unnamed();
  if (!file_.close()) fail(errno);
  rename_temporary();
}

/// Some network file systems count no links at all, so the name is looked up too.
bool OutputFile::was_removed() const {
  struct stat own {};
  if (!has_name_ || is_stream_ || fstat(file_.get(), &own) != 0 || own.st_nlink > 0) return false;
  struct stat named {};
  return stat(path_.c_str(), &named) != 0 || named.st_ino != own.st_ino;
}

void OutputFile::link_unnamed() {
  if (has_name_ || !temporary_path_.empty() || link_as(path_)) return;
  // A file with no name does not keep its folder from being removed as empty.
  if (errno == ENOENT) {
    std::ignore = make_folder();
    if (link_as(path_)) return;
  }
  // A link cannot replace a file, so that takes a temporary name and a rename.
  if (errno != EEXIST) fail(errno);
  std::string name = folder_of(path_) + temporary_file_name();
  hold_temporary();
  if (!link_as(name)) fail(errno);
  temporary_path_ = std::move(name);
}

void OutputFile::rename_temporary() {
  if (temporary_path_.empty()) return;
  if (rename_file(temporary_path_, path_, may_replace_) != 0) {
    if (errno == EEXIST) throw_exists(path_);
    fail(errno);
  }
  temporary_path_.clear();
  temporary_lock_.close();
}

void OutputFile::fail(int error) const {
  const std::string message = fmt::format(
      "cannot write {}: {}", is_standard_output(path_) ? "to standard output" : "'" + path_ + "'",
      error_text(error));
  switch (error) {
    case EPIPE:
      throw FatalError(is_standard_output(path_) ? "E615" : "E614", message);
    case ENAMETOOLONG:
    case EISDIR:
    case EILSEQ:
    case EINVAL:
      throw Error("E614", message, "Choose another name.");
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      throw FatalError("E614", message, "Make room, then go on with --resume or exists=skip.");
    case EMFILE:
      throw FatalError("E614", message, "Raise `ulimit -n`, or lower the reader's streams.");
    default:
      throw FatalError("E614", message, "Choose a folder that you may write to.");
  }
}

}  // namespace framelane
