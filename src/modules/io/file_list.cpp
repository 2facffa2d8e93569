#include "modules/io/file_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "modules/io/paths.h"

namespace framelane::io {
namespace {

constexpr size_t kExamples = 3;

std::string_view bytes_of(const FileIdentity& identity) {
  return {reinterpret_cast<const char*>(&identity), sizeof(identity)};
}

}  // namespace

void FileList::add(std::string_view relative_path) {
  const size_t needed = relative_path.size() + 1;
  if (blocks_.empty() || blocks_.back().size() + needed > kBlockBytes) {
    blocks_.emplace_back().reserve(kBlockBytes);
  }
  std::string& block = blocks_.back();
  const uint64_t start = (blocks_.size() - 1) * kBlockBytes + block.size();
  if (start > UINT32_MAX) {
    throw Error("E602", "the files' names take more than the limit of 4 GiB",
                "Read them in parts.");
  }
  starts_.push_back(static_cast<uint32_t>(start));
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

void FileList::sort_naturally() {
  std::sort(starts_.begin(), starts_.end(), [this](uint32_t left, uint32_t right) {
    return natural_less(text_at(left), text_at(right));
  });
}

Source FileList::source(size_t position) const {
  const PathParts parts = split_path(text_at(starts_[position]));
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
