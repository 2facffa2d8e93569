// The members of a model pack, whether it is a folder or an archive.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "framelane/diagnostic.h"

namespace framelane::sima {

inline constexpr uint64_t kMostArchiveBytes = uint64_t{512} << 20;
inline constexpr uint64_t kMostMemberBytes = uint64_t{256} << 20;
inline constexpr uint64_t kMostUnpackedBytes = uint64_t{2} << 30;
inline constexpr size_t kMostJsonBytes = size_t{32} << 20;  ///< Of all the members together.
inline constexpr size_t kMostMembers = 2048;

/// Where the paths of an archive's models lead. They mean nothing to another process.
inline constexpr std::string_view kMemoryFolder = "/proc/self/fd/";

/// SiMa's classes of error, in the order of the codes E590 to E594.
enum class Refusal { InvalidArchive, PathTraversal, SchemaError, UnsupportedVersion, SizeLimit };

/// The message starts with the class's name, such as `path_traversal`.
Error pack_error(Refusal refusal, const std::string& why, std::string fix = {});

/// By their names without the folders, since SiMa unpacks each kind into one folder.
struct PackFiles {
  std::map<std::string, std::string> json;    ///< The text of each.
  std::map<std::string, std::string> models;  ///< For each ONNX member, a path that opens it.
};

/// Writes nothing to disk. Throws a pack_error, or Error E581 if there is no such file or folder.
PackFiles read_pack(const std::string& path);

/// Applies the limits and refusals to a pack's members, one after another.
class MemberCheck {
 public:
  enum class Type { File, Folder, Link, Other };
  enum class Use { None, Json, Model };

  /// What the member is good for. Throws a pack_error.
  Use admit(std::string_view path, Type type, uint64_t size);

 private:
  std::set<std::string> paths_;
  std::set<std::string> names_;
  size_t count_ = 0;
  uint64_t json_bytes_ = 0;
  uint64_t all_bytes_ = 0;
};

/// What follows the last slash.
std::string name_in_pack(std::string_view path);

PackFiles read_pack_archive(const std::string& path);

}  // namespace framelane::sima
