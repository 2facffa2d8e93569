#include "modules/io/file_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "modules/io/image_header.h"
#include "modules/io/paths.h"

namespace framelane::io {
namespace {

constexpr size_t kExamples = 3;
constexpr size_t kSampledFiles = 8;
/// Reaches past the EXIF data and colour profile of nearly any JPEG.
constexpr size_t kHeaderBytes = size_t{256} << 10;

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

void FileList::group_by_folder() {
  std::stable_sort(starts_.begin(), starts_.end(), [this](uint32_t left, uint32_t right) {
    return natural_less(split_path(text_at(left)).folder, split_path(text_at(right)).folder);
  });
}

std::string_view FileList::folder(size_t position) const {
  return split_path(text_at(starts_[position])).folder;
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

void FileList::report_passed_over(std::string_view unwanted, StepContext& context) const {
  if (passed_over_ == 0) return;
  context.count_named("passed_over", passed_over_);
  context.report({.severity = Severity::Warning,
                  .code = "W600",
                  .message = fmt::format("passed over {} (hidden, a subfolder or {}): {}",
                                         passed_over_, unwanted, describe_passed_over())});
}

std::string FileList::describe_passed_over() const {
  std::string text = fmt::to_string(fmt::join(passed_over_examples_, ", "));
  if (passed_over_ > kExamples) text += fmt::format(" and {} more", passed_over_ - kExamples);
  return text;
}

Facts facts_of(const std::shared_ptr<const FileList>& files) {
  return {.frame_count = files->size(),
          .reads_file = [files](const FileIdentity& identity) { return files->contains(identity); },
          .state = files};
}

bool reads_standard_input(const Properties& properties) {
  return properties.text("path") == kStandardStream;
}

bool reads_pipe(const Properties& properties, const FileList& files) {
  std::error_code ignored;
  return reads_standard_input(properties) || std::filesystem::is_fifo(files.path(0), ignored);
}

InputFile stream_input(Source source, size_t number) {
  InputFile input{.path = source.path, .kind = InputFile::Kind::Stream};
  // Any duration makes it a frame of a sequence.
  input.frames.push_back({.info = {.stream = static_cast<uint32_t>(number),
                                   .duration_ns = 1,
                                   .source = std::make_shared<Source>(std::move(source))}});
  return input;
}

SelectionFacts streams_of(const std::shared_ptr<const FileList>& files, bool is_pipe) {
  return {
      .input_count = files->size(),
      .input = [files](size_t position) { return stream_input(files->source(position), position); },
      .objection = is_pipe ? "it reads a pipe" : ""};
}

void sample_headers(const FileList& files, Facts& facts) {
  std::map<std::string_view, int> votes;
  int most_votes = 0;
  for (size_t position = 0; position < std::min(files.size(), kSampledFiles); ++position) {
    const ImageHeader header = sniff_image_file(files.path(position), kHeaderBytes);
    if (facts.width == 0) {
      facts.width = header.width;
      facts.height = header.height;
    }
    if (!header.codec.empty() && ++votes[header.codec] > most_votes) {
      ++most_votes;
      facts.codec = header.codec;
    }
  }
}

}  // namespace framelane::io
