#pragma once

#include <filesystem>
#include <string>

#include "picture.h"
#include "process.h"
#include "workloads.h"

namespace framelane::bench {

/// Copies of one JPEG, as `in/000000.jpg` onward, and `out/` for the results.
class FileJob {
 public:
  FileJob(std::string jpeg, int count);

  const std::filesystem::path& folder() const { return scratch_.path(); }
  int count() const { return count_; }
  const std::string& jpeg() const { return jpeg_; }
  /// The right result, after its own trip through JPEG.
  const Picture& expected() const { return expected_; }
  void expect(Picture picture) { expected_ = std::move(picture); }

  void clear_output() const;
  /// The lowest PSNR of the first `count` results. Zero if one is missing or damaged.
  double worst_psnr(int count) const;
  Check check_output(const std::string& label) const;
  /// Adds the quality of a peer's `count` results to its note, or withdraws its times if there
  /// are not that many.
  void judge_peer(Row& peer, int count) const;

 private:
  int count_;
  std::string jpeg_;
  Picture expected_;
  ScratchFolder scratch_;
};

/// `input` itself, or the file `name` in it if it is a folder. Throws if that is no file.
std::filesystem::path input_file(const std::string& input, const std::string& name);

}  // namespace framelane::bench
