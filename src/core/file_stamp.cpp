#include "core/file_stamp.h"

#include <sys/xattr.h>

#include <array>

namespace framelane {
namespace {

constexpr const char* kStampAttribute = "user.framelane.stamp";
constexpr size_t kLongestStamp = 64;

}  // namespace

void stamp_file(int descriptor, std::string_view stamp) {
  fsetxattr(descriptor, kStampAttribute, stamp.data(), stamp.size(), 0);
}

std::string read_stamp(const std::string& path) {
  std::array<char, kLongestStamp> stamp{};
  const ssize_t size = getxattr(path.c_str(), kStampAttribute, stamp.data(), stamp.size());
  return size > 0 ? std::string(stamp.data(), size) : std::string();
}

}  // namespace framelane
