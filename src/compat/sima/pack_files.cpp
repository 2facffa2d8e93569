#include "compat/sima/pack_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/text.h"
#include "graph/json_document.h"

namespace framelane::sima {
namespace {

namespace fs = std::filesystem;

/// Characters that some systems turn into a slash or a dot.
constexpr std::string_view kLookAlikes[] = {
    "\\",     "\u2044", "\u2215", "\u2216", "\u2571", "\u29F5", "\u29F8", "\u29F9", "\uFE68",
    "\uFF0F", "\uFF3C", "\u2024", "\u2025", "\u2026", "\u3002", "\uFE52", "\uFF0E", "\uFF61"};

/// Well-formed UTF-8 with no control character.
bool is_plain_text(std::string_view text) {
  constexpr uint32_t kLeast[] = {0x20, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size();) {
    const auto first = static_cast<uint8_t>(text[at++]);
    if ((first >= 0x7F && first < 0xC0) || first > 0xF4) return false;
    const int tail = (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0);
    uint32_t code = tail == 0 ? first : first & (0x3F >> tail);
    for (int i = 0; i < tail; ++i) {
      if (at == text.size() || !continues_character(text[at])) return false;
      code = code << 6 | (text[at++] & 0x3F);
    }
    if (code < kLeast[tail] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return false;
  }
  return true;
}

/// Without `.` and doubled slashes.
std::string checked_path(std::string_view path) {
  if (!is_plain_text(path)) {
    throw pack_error(Refusal::InvalidArchive,
                     "a member's name is not UTF-8, or has a control character");
  }
  const auto leaves = [&](const char* why) {
    return pack_error(Refusal::PathTraversal, fmt::format("the member {} {}", quote(path), why));
  };
  if (path.starts_with('/') || path.substr(0, 3).ends_with(":/")) throw leaves("is absolute");
  if (std::ranges::any_of(kLookAlikes, [&](auto text) { return path.find(text) != path.npos; })) {
    throw leaves("has a character that looks like a slash or a dot");
  }
  std::string plain;
  for (const fs::path& part : fs::path(path)) {
    if (part == "..") throw leaves("has '..'");
    if (part != "." && !part.empty()) plain += "/" + part.string();
  }
  return plain;
}

void check_limit(uint64_t size, uint64_t limit, const std::string& what) {
  if (size <= limit) return;
  throw pack_error(Refusal::SizeLimit,
                   fmt::format("{} is over the limit of {} MiB", what, limit >> 20));
}

MemberCheck::Type type_of(fs::file_status status) {
  using enum MemberCheck::Type;
  if (fs::is_symlink(status)) return Link;
  if (fs::is_directory(status)) return Folder;
  return fs::is_regular_file(status) ? File : Other;
}

PackFiles read_folder(const fs::path& folder) {
  PackFiles files;
  MemberCheck check;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const MemberCheck::Type type = type_of(entry.symlink_status());
    const MemberCheck::Use use =
        check.admit(entry.path().lexically_relative(folder).string(), type,
                    type == MemberCheck::Type::File ? entry.file_size() : 0);
    const std::string name = entry.path().filename();
    if (use == MemberCheck::Use::Model) files.models[name] = entry.path();
    if (use == MemberCheck::Use::Json) {
      files.json[name] = read_small_file(entry.path(), kMostJsonBytes, "the pack's member", "E581");
    }
  }
  return files;
}

}  // namespace

Error pack_error(Refusal refusal, const std::string& why, std::string fix) {
  constexpr const char* kClasses[] = {"invalid_archive", "path_traversal", "schema_error",
                                      "unsupported_version", "size_limit_exceeded"};
  const auto index = static_cast<int>(refusal);
  if (fix.empty()) fix = "Make the pack again from plain files, or fetch it again.";
  return {fmt::format("E59{}", index), fmt::format("{}: {}", kClasses[index], why), std::move(fix)};
}

std::string name_in_pack(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

MemberCheck::Use MemberCheck::admit(std::string_view path, Type type, uint64_t size) {
  if (++count_ > kMostMembers) {
    throw pack_error(Refusal::SizeLimit,
                     fmt::format("the pack has more than the limit of {} members", kMostMembers));
  }
  const std::string plain = checked_path(path);
  const auto invalid = [&](const char* why) {
    return pack_error(Refusal::InvalidArchive, fmt::format("the member {} {}", quote(path), why));
  };
  if (type == Type::Link) throw invalid("is a link");
  if (type == Type::Other) throw invalid("is a device, a pipe or a socket");
  if (!paths_.insert(plain).second) throw invalid("is repeated");
  if (type == Type::Folder) return Use::None;
  check_limit(size, kMostMemberBytes, "the member " + quote(path));
  check_limit(all_bytes_ += size, kMostUnpackedBytes, "the pack's content");

  const std::string name = name_in_pack(plain);
  const bool is_json = lower_case(name).ends_with(".json");
  // macOS keeps a file's attributes in `._NAME`.
  if (name.starts_with("._") || !(is_json || lower_case(name).ends_with(".onnx"))) return Use::None;
  if (!names_.insert(name).second) throw invalid("has the name of one in another folder");
  if (!is_json) return Use::Model;
  check_limit(json_bytes_ += size, kMostJsonBytes, "the pack's JSON");
  return Use::Json;
}

PackFiles read_pack(const std::string& path) {
  try {
    if (fs::is_directory(path)) return read_folder(path);
    check_limit(fs::file_size(path), kMostArchiveBytes, "the archive");
  } catch (const fs::filesystem_error& error) {
    throw Error(
        "E581",
        fmt::format("cannot read the model pack {}: {}", quote(path), error.code().message()),
        "Give a folder or a tar.gz file.");
  }
  return read_pack_archive(path);
}

}  // namespace framelane::sima
