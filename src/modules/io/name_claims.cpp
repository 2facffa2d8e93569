#include "modules/io/name_claims.h"

#include <fmt/core.h>

#include "framelane/diagnostic.h"

namespace framelane::io {

std::shared_ptr<NameClaims> NameClaims::for_new_writer() {
  static std::mutex mutex;
  static std::weak_ptr<NameClaims> latest;
  const std::lock_guard lock(mutex);
  std::shared_ptr<NameClaims> claims = latest.lock();
  if (!claims || !claims->empty()) latest = claims = std::make_shared<NameClaims>();
  return claims;
}

void NameClaims::claim(const std::string& path) {
  const std::string key = (working_folder_ / path).lexically_normal().string();
  const std::lock_guard lock(mutex_);
  if (names_.insert(key)) return;
  throw Error("E611",
              fmt::format("'{}' is already the name of an earlier output, which is kept", path),
              "Make the names differ with {name}, {ext}, {dir} or {index} in the path.");
}

std::filesystem::path NameClaims::working_folder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

bool NameClaims::empty() {
  const std::lock_guard lock(mutex_);
  return names_.empty();
}

}  // namespace framelane::io
