#include "core/temporary_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <random>

#include "core/descriptor.h"

namespace framelane {
namespace {

constexpr std::string_view kPrefix = ".framelane-";
constexpr std::string_view kSuffix = ".tmp";
constexpr size_t kDigits = 16;

bool is_temporary(std::string_view name) {
  return name.starts_with(kPrefix) &&
         name.find_first_not_of("0123456789abcdef", kPrefix.size()) == kPrefix.size() + kDigits &&
         name.substr(kPrefix.size() + kDigits) == kSuffix;
}

}  // namespace

std::string temporary_file_name() {
  static std::atomic<uint64_t> next = uint64_t{std::random_device()()} << 32;
  return fmt::format("{}{:0{}x}{}", kPrefix, next++, kDigits, kSuffix);
}

void remove_abandoned_files(const std::string& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    if (!is_temporary(path.filename().native())) continue;
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (file && flock(file.get(), LOCK_SH | LOCK_NB) == 0) unlink(path.c_str());
  }
}

}  // namespace framelane
