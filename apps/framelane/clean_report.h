#pragma once

#include <filesystem>
#include <string>

#include "framelane/plan.h"
#include "framelane/run_report.h"

namespace framelane::cli {

/// The folder that `framelane clean --report` fills. The pipeline writes the findings and the
/// thumbnails; the page that shows them is made from the findings afterwards, a line at a time.
class CleanReport {
 public:
  /// The longer side of a thumbnail, in pixels.
  static constexpr int kThumbnailSide = 480;
  /// Of PageClean's warning about a page that lost too much ink.
  static constexpr std::string_view kFlaggedCode = "W780";

  explicit CleanReport(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path page_path() const { return folder_ / "report.html"; }
  std::filesystem::path findings_path() const { return folder_ / "report.jsonl"; }
  /// Below the folder. `moment` is `before` or `after`.
  static std::string thumbnail_name(std::string_view frame, std::string_view moment);

  /// Makes the folder, and removes an earlier report. Throws UsageError if it cannot be written.
  void prepare(const Plan& plan) const;
  /// Writes the page, and logs every flagged page's name. Throws Error if it cannot be written.
  void finish(const RunReport& run) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace framelane::cli
