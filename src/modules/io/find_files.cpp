#include "modules/io/find_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include "core/text.h"
#include "modules/io/image_header.h"
#include "modules/io/paths.h"
#include "modules/io/posix_file.h"

namespace framelane::io {
namespace {

constexpr std::string_view kAnyFolders = "**";
constexpr size_t kMagicBytes = 512;

/// A root, empty or ending in a slash, and one wildcard pattern for each level below it. The last
/// is never `**`.
struct Glob {
  std::string root;
  std::vector<std::string> levels;
};

bool has_wildcard(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool is_listed(std::string_view extension, std::string_view list) {
  return std::ranges::count(split_list(list, " "), lower_case(extension)) > 0;
}

bool is_video_extension(std::string_view extension) {
  return is_listed(extension,
                   "mp4 m4v mov 3gp mkv webm ts mts m2ts avi mpg mpeg flv wmv ogv mxf ivf y4m "
                   "h264 264 h265 265 hevc mjpeg mjpg");
}

/// By its name, or else by the signature of MP4, Matroska or AVI, which sound and photos share.
bool is_video_file(const std::string& path) {
  const std::string_view extension = split_path(path).extension;
  if (is_video_extension(extension)) return true;
  if (is_image_extension(extension) || is_listed(extension, "m4a m4b mka weba cr3")) return false;
  const std::string start = read_file_start(path, kMagicBytes);
  if (start.size() < kMagicBytes || !sniff_image(start).codec.empty()) return false;
  return start.substr(4, 4) == "ftyp" || start.starts_with("\x1A\x45\xDF\xA3") ||
         start.substr(8, 4) == "AVI ";
}

bool is_sound_extension(std::string_view extension) {
  return is_listed(extension,
                   "wav w64 flac mp3 mp2 m4a m4b aac ogg oga opus mka weba wma aif aiff aifc caf "
                   "au amr ac3 wv ape pcm");
}

bool is_detection_file(std::string_view path) {
  return is_listed(split_path(without_compression(path)).extension, "txt csv tsv");
}

std::string_view plural_of(Wanted wanted) {
  if (wanted == Wanted::Detections) return ".txt or .csv files";
  if (wanted == Wanted::Videos) return "videos";
  if (wanted == Wanted::Sounds) return "sound files or videos";
  return wanted == Wanted::Documents ? "images or PDF files" : "images";
}

/// Leading folders are the root as long as they have no wildcard or exist as they are written.
Glob parse_glob(const std::string& path) {
  Glob glob;
  size_t start = 0;
  for (size_t slash = 0; (slash = path.find('/', start)) != std::string::npos; start = slash + 1) {
    const std::string level = path.substr(start, slash - start);
    if (glob.levels.empty() && (!has_wildcard(level) || is_folder(glob.root + level))) {
      glob.root += level + '/';
    } else if (!level.empty() && level != ".") {
      glob.levels.push_back(level);
    }
  }
  if (start < path.size()) glob.levels.push_back(path.substr(start));
  if (start == path.size() || glob.levels.back() == kAnyFolders) glob.levels.emplace_back("*");
  return glob;
}

/// Reads each folder once, however many ways the glob can reach it. `**` follows no link to a
/// folder, so the walk always ends.
class Walk {
 public:
  Walk(const Glob& glob, Wanted wanted, FileList& files)
      : glob_(glob), wanted_(wanted), files_(files) {}

  /// What to do if nothing was found.
  const char* advice() const { return advice_; }

  void run() {
    Folder root;
    enter_level(0, root.levels);
    pending_.push_back(std::move(root));
    while (!pending_.empty()) {
      const Folder folder = std::move(pending_.back());
      pending_.pop_back();
      read_folder(folder);
    }
  }

 private:
  struct Folder {
    std::string path;         // Below the root; empty or ending in a slash.
    std::set<size_t> levels;  // Those that its entries are matched against.
  };

  void enter_level(size_t level, std::set<size_t>& levels) const {
    levels.insert(level);
    while (glob_.levels[level] == kAnyFolders) levels.insert(++level);
  }

  void read_folder(const Folder& folder) {
    const std::string path = glob_.root + folder.path;
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(path.empty() ? "." : path.c_str()),
                                                     closedir);
    if (!stream) return note_unreadable(folder, errno);
    while (true) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) break;
      const std::string name = entry->d_name;
      if (name != "." && name != "..") visit(folder, dirfd(stream.get()), name);
    }
    if (errno != 0) note_unreadable(folder, errno);
  }

  /// A subfolder is listed like a file, so that it fails by name while the rest are read.
  void note_unreadable(const Folder& folder, int error) {
    if (!folder.path.empty()) return files_.add(folder.path);
    throw Error("E600", fmt::format("cannot list '{}': {}", glob_.root, error_text(error)),
                "Check the folder's name and permissions.");
  }

  void visit(const Folder& folder, int folder_descriptor, const std::string& name) {
    struct stat status {};
    fstatat(folder_descriptor, name.c_str(), &status, AT_SYMLINK_NOFOLLOW);
    const bool is_link = S_ISLNK(status.st_mode);
    if (is_link && fstatat(folder_descriptor, name.c_str(), &status, 0) != 0) status = {};
    if (S_ISDIR(status.st_mode)) return visit_folder(folder, name, is_link);

    const size_t last = glob_.levels.size() - 1;
    if (!folder.levels.contains(last) || !matches(last, name)) return;
    std::string path = folder.path + name;
    if (hides(last, name) || !is_wanted(path, status)) return files_.pass_over(std::move(path));
    files_.add(path);
    files_.add_identity(identity_of(status));
  }

  void visit_folder(const Folder& parent, const std::string& name, bool is_link) {
    Folder folder{.path = parent.path + name + '/'};
    bool matched = false;
    for (const size_t level : parent.levels) {
      if (!matches(level, name)) continue;
      matched = true;
      if (hides(level, name) || level + 1 == glob_.levels.size()) continue;
      if (glob_.levels[level] != kAnyFolders) {
        enter_level(level + 1, folder.levels);
      } else if (!is_link) {
        enter_level(level, folder.levels);
      }
    }
    if (!folder.levels.empty()) {
      pending_.push_back(std::move(folder));
    } else if (matched) {
      files_.pass_over(std::move(folder.path));
    }
  }

  bool matches(size_t level, const std::string& name) const {
    const std::string& pattern = glob_.levels[level];
    return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  }

  bool hides(size_t level, const std::string& name) const {
    return name.starts_with('.') && !glob_.levels[level].starts_with('.');
  }

  /// `status` is zero for a broken link, which goes by its name.
  bool is_wanted(const std::string& path, const struct stat& status) {
    if (status.st_mode != 0 && !S_ISREG(status.st_mode)) return false;
    if (wanted_ == Wanted::Detections) return is_detection_file(path);
    const std::string_view extension = split_path(path).extension;
    if (wanted_ == Wanted::Sounds) {
      return is_sound_extension(extension) || is_video_file(glob_.root + path);
    }
    if (is_sound_extension(extension)) advice_ = "Read sound with AudioReader.";
    if (wanted_ == Wanted::Videos) {
      if (is_image_extension(extension)) advice_ = "Read pictures with FileReader.";
      return is_video_file(glob_.root + path);
    }
    if (lower_case(extension) == "pdf") {
      advice_ = "Read PDF files with DocumentReader.";
      if (wanted_ == Wanted::Documents) return true;
    }
    if (is_image_extension(extension)) return true;
    if (is_video_extension(extension)) advice_ = "Read videos with VideoReader.";
    return !sniff_image_file(glob_.root + path, kMagicBytes).codec.empty();
  }

  const Glob& glob_;
  Wanted wanted_;
  FileList& files_;
  const char* advice_ = "Check the path. To read subfolders, use recursive=true or **.";
  std::vector<Folder> pending_;
};

std::shared_ptr<FileList> find_matches(const std::string& path, const Glob& glob, Wanted wanted) {
  auto files = std::make_shared<FileList>(glob.root);
  Walk walk(glob, wanted, *files);
  walk.run();
  if (files->size() == 0) {
    std::string message = fmt::format("'{}' has no {} to read", path, plural_of(wanted));
    if (files->passed_over() > 0) message += "; passed over " + files->describe_passed_over();
    throw Error("E601", message, walk.advice());
  }
  files->sort_naturally();
  return files;
}

std::shared_ptr<FileList> list_one_file(const std::string& path, const struct stat& status) {
  if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) {
    throw Error("E600", fmt::format("'{}' is a device or a socket", path),
                "Name a file, a folder or a pipe, or give - for standard input.");
  }
  const size_t name_start = path.rfind('/') + 1;
  auto files = std::make_shared<FileList>(path.substr(0, name_start));
  files->add(path.substr(name_start));
  files->add_identity(identity_of(status));
  return files;
}

}  // namespace

PropertySpec recursive_property() {
  return {.name = "recursive",
          .type = PropertyType::Bool,
          .default_value = false,
          .help = "Read a folder's subfolders too."};
}

std::shared_ptr<FileList> find_files(const std::string& path, bool recursive, Wanted wanted) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    const int error = errno;
    if (has_wildcard(path)) return find_matches(path, parse_glob(path), wanted);
    throw Error("E600", fmt::format("cannot read '{}': {}", path, error_text(error)),
                "Check the path. A relative one starts at the working folder.");
  }
  if (!S_ISDIR(status.st_mode)) return list_one_file(path, status);

  Glob glob{.root = path.ends_with('/') ? path : path + '/'};
  if (recursive) glob.levels.emplace_back(kAnyFolders);
  glob.levels.emplace_back("*");
  return find_matches(path, glob, wanted);
}

std::shared_ptr<FileList> list_standard_input() {
  auto files = std::make_shared<FileList>("");
  files->add("stdin");
  if (struct stat status{}; fstat(STDIN_FILENO, &status) == 0) {
    files->add_identity(identity_of(status));
  }
  return files;
}

}  // namespace framelane::io
