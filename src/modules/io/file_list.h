#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/input_selection.h"
#include "modules/io/fingerprint_set.h"

namespace framelane::io {

/// The files below one root. Each costs its relative path and 13 bytes, and nothing is
/// reallocated as the list grows.
class FileList {
 public:
  /// `root` is empty or ends in a slash.
  explicit FileList(std::string root) : root_(std::move(root)) {}

  /// Throws Error once the paths take 4 GiB.
  void add(std::string_view relative_path);
  void add_identity(const FileIdentity& identity);
  /// Notes something that was met but will not be read.
  void pass_over(std::string relative_path);
  void sort_naturally();
  /// Brings each folder's files together, ahead of its subfolders' and in the order they had.
  void group_by_folder();

  size_t size() const { return starts_.size(); }
  std::string path(size_t position) const { return root_ + text_at(starts_[position]); }
  Source source(size_t position) const;
  /// As in its Source.
  std::string_view folder(size_t position) const;
  bool contains(const FileIdentity& identity) const;

  uint64_t passed_over() const { return passed_over_; }
  /// The first few names, such as `.DS_Store, Thumbs.db, raw/ and 2 more`.
  std::string describe_passed_over() const;
  /// Warns of them, if there are any. `unwanted` says what a file was, such as `no image`.
  void report_passed_over(std::string_view unwanted, StepContext& context) const;

 private:
  static constexpr size_t kBlockBytes = size_t{32} << 10;

  const char* text_at(uint32_t start) const {
    return blocks_[start / kBlockBytes].data() + start % kBlockBytes;
  }

  std::string root_;
  std::deque<std::string> blocks_;  // Paths, each ended by a NUL.
  std::deque<uint32_t> starts_;     // Of each path, as if the blocks were one.
  FingerprintSet identities_;
  uint64_t passed_over_ = 0;
  std::vector<std::string> passed_over_examples_;
};

/// What FileReader needs from its probe to read `files` once.
Facts facts_of(const std::shared_ptr<const FileList>& files);
/// For a reader with the property `path`.
bool reads_standard_input(const Properties& properties);
/// Whether such a reader's input is standard input or a FIFO, and so can be read only once.
bool reads_pipe(const Properties& properties, const FileList& files);
/// The input that is read as stream `number` of a run's only source.
InputFile stream_input(Source source, size_t number);
/// For a source that reads each of `files` as a stream.
SelectionFacts streams_of(const std::shared_ptr<const FileList>& files, bool is_pipe);
/// Fills in the size and the codec from the first few files.
void sample_headers(const FileList& files, Facts& facts);

}  // namespace framelane::io
