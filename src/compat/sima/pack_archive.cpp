#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "compat/sima/pack_files.h"
#include "core/error_text.h"

namespace framelane::sima {
namespace {

/// Room for the headers and padding of the most members.
constexpr uint64_t kMostTarBytes = kMostUnpackedBytes + (uint64_t{16} << 20);

/// The tar file inside a gzip file, or a plain one. zlib unpacks it, since libarchive would not
/// check the checksum, and a changed digit in a scale would go unnoticed.
class TarBytes {
 public:
  explicit TarBytes(const std::string& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (file_) return;
    throw Error("E581", fmt::format("cannot read the model pack '{}': {}", path, error_text(errno)),
                "Check the file's permissions.");
  }

  /// libarchive's read callback. It is called from C, so a failure waits for throw_if_failed().
  static la_ssize_t read(archive* /*reader*/, void* data, const void** block) {
    auto& self = *static_cast<TarBytes*>(data);
    *block = self.block_.data();
    const int size = gzread(self.file_.get(), self.block_.data(), self.block_.size());
    gzerror(self.file_.get(), &self.status_);
    if (size > 0) self.total_ += size;
    return self.status_ == Z_OK && self.total_ <= kMostTarBytes ? size : -1;
  }

  /// The checksum is at the very end.
  void read_the_rest() {
    const void* block = nullptr;
    while (read(nullptr, this, &block) > 0) continue;
    throw_if_failed();
  }

  void throw_if_failed() const {
    if (total_ > kMostTarBytes) {
      throw pack_error(
          Refusal::SizeLimit,
          fmt::format("the pack's content is over the limit of {} MiB", kMostUnpackedBytes >> 20));
    }
    if (status_ == Z_OK) return;
    throw pack_error(Refusal::InvalidArchive, status_ == Z_BUF_ERROR ? "the archive is cut short"
                                                                     : "the archive is damaged");
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> block_ = std::vector<char>(size_t{1} << 16);
  uint64_t total_ = 0;
  int status_ = Z_OK;
};

MemberCheck::Type type_of(archive_entry* entry) {
  using enum MemberCheck::Type;
  const auto type = archive_entry_filetype(entry);
  if (type == AE_IFLNK || archive_entry_hardlink(entry) != nullptr) return Link;
  if (type == AE_IFDIR) return Folder;
  return type == AE_IFREG ? File : Other;
}

/// A path that opens `bytes`, which stay in memory until the process ends, because a plan has
/// only the path. The same content is kept once.
std::string path_in_memory(std::string_view bytes) {
  static std::mutex mutex;
  static std::map<std::pair<size_t, size_t>, int> files;
  const std::pair key{bytes.size(), std::hash<std::string_view>()(bytes)};
  const std::lock_guard lock(mutex);
  if (!files.contains(key)) {
    const int file = memfd_create("model.onnx", MFD_CLOEXEC);
    while (file >= 0 && !bytes.empty()) {
      const ssize_t written = write(file, bytes.data(), bytes.size());
      if (written <= 0) break;
      bytes.remove_prefix(written);
    }
    if (file < 0 || !bytes.empty()) {
      const std::string why = error_text(errno);
      if (file >= 0) close(file);
      throw Error("E581", "cannot keep the pack's model in memory: " + why,
                  "Unpack the archive, and give the folder.");
    }
    files[key] = file;
  }
  return fmt::format("{}{}", kMemoryFolder, files[key]);
}

class ArchiveReader {
 public:
  explicit ArchiveReader(const std::string& path) : bytes_(path) {
    archive_read_support_format_tar(reader_.get());
    check(archive_read_open(reader_.get(), &bytes_, nullptr, TarBytes::read, nullptr));
  }

  PackFiles read() {
    PackFiles files;
    MemberCheck members;
    archive_entry* entry = nullptr;
    while (check(archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF) {
      const char* path = archive_entry_pathname(entry);
      if (path == nullptr) throw pack_error(Refusal::InvalidArchive, "a member has no name");
      const auto size = static_cast<uint64_t>(archive_entry_size(entry));
      const MemberCheck::Use use = members.admit(path, type_of(entry), size);
      const std::string name = name_in_pack(path);
      if (use == MemberCheck::Use::Json) files.json[name] = content(size);
      if (use == MemberCheck::Use::Model) files.models[name] = path_in_memory(content(size));
    }
    bytes_.read_the_rest();
    return files;
  }

 private:
  /// A warning is no failure: there is one for a name that the locale cannot spell.
  la_ssize_t check(la_ssize_t result) const {
    if (result >= ARCHIVE_OK || result == ARCHIVE_WARN) return result;
    bytes_.throw_if_failed();
    const char* why = archive_error_string(reader_.get());
    throw pack_error(Refusal::InvalidArchive,
                     fmt::format("the file is no whole tar or tar.gz archive ({})",
                                 why != nullptr ? why : "no reason is given"));
  }

  std::string content(size_t size) {
    std::string bytes(size, '\0');
    for (size_t done = 0; done < size;) {
      const la_ssize_t count = check(archive_read_data(reader_.get(), &bytes[done], size - done));
      if (count <= 0) throw pack_error(Refusal::InvalidArchive, "a member is cut short");
      done += count;
    }
    return bytes;
  }

  TarBytes bytes_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
};

}  // namespace

PackFiles read_pack_archive(const std::string& path) { return ArchiveReader(path).read(); }

}  // namespace framelane::sima
