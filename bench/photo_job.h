#pragma once

#include <filesystem>
#include <string>

#include "picture.h"
#include "process.h"
#include "workloads.h"

namespace framelane::bench {

/// The files of the photo workloads: `in/000000.jpg` onward, and `out/` for the results.
class PhotoJob {
 public:
  /// Throws if `input` is no JPEG that can be halved.
  PhotoJob(const std::string& input, int count);

  const std::filesystem::path& folder() const { return scratch_.path(); }
  int count() const { return count_; }
  const std::string& photo() const { return photo_; }
  /// The right result, after its own trip through JPEG.
  const Picture& expected() const { return expected_; }
  std::string title() const;
  /// The steps between reader and writer, in the one-line form.
  std::string operations() const;

  void clear_output() const;
  /// The lowest PSNR of the first `count` results. Zero if one is missing or damaged.
  double worst_psnr(int count) const;
  Check check_output(const std::string& label) const;
  /// Adds the quality of a peer's `count` results to its note, or withdraws its times if there
  /// are not that many.
  void judge_peer(Row& peer, int count) const;

 private:
  int count_;
  std::string photo_;
  Picture expected_;
  ScratchFolder scratch_;
};

}  // namespace framelane::bench
