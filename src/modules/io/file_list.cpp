#include "modules/io/file_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "modules/io/paths.h"

namespace framelane::io {
namespace {

constexpr size_t kBlockBytes = size_t{32} << 10;
constexpr size_t kExamples = 3;

std::string_view bytes_of(const FileIdentity& identity) {
  return {reinterpret_cast<const char*>(&identity), sizeof(identity)};
}

}  // namespace

void FileList::add(std::string_view relative_path) {
  const size_t needed = relative_path.size() + 1;
  if (blocks_.empty() || blocks_.back().size() + needed > blocks_.back().capacity()) {
    blocks_.emplace_back().reserve(std::max(kBlockBytes, needed));
  }
  std::string& block = blocks_.back();
  paths_.push_back(block.data() + block.size());
  block.append(relative_path).push_back('\0');
}

void FileList::add_identity(const FileIdentity& identity) {
  identities_.insert(bytes_of(identity));
}

void FileList::pass_over(std::string relative_path) {
  ++passed_over_;
  passed_over_examples_.push_back(std::move(relative_path));
  std::ranges::sort(passed_over_examples_, natural_less);
  if (passed_over_examples_.size() > kExamples) passed_over_examples_.pop_back();
}

void FileList::sort_naturally() { std::sort(paths_.begin(), paths_.end(), natural_less); }

Source FileList::source(size_t position) const {
  const PathParts parts = split_path(paths_[position]);
  return {.path = path(position),
          .name = std::string(parts.stem),
          .folder = std::string(parts.folder),
          .extension = std::string(parts.extension)};
}

bool FileList::contains(const FileIdentity& identity) const {
  return identities_.contains(bytes_of(identity));
}

std::string FileList::describe_passed_over() const {
  std::string text = fmt::to_string(fmt::join(passed_over_examples_, ", "));
  if (passed_over_ > kExamples) text += fmt::format(" and {} more", passed_over_ - kExamples);
  return text;
}

}  // namespace framelane::io
