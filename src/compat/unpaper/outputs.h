#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compat/unpaper/name_pattern.h"
#include "compat/unpaper/options.h"

namespace framelane::unpaper {

/// `png`, `tiff`, `jpeg`, `pdf` or `pnm`.
std::string output_format(const std::string& name, const Options& options);

/// Gives sheets their output names. Throws Error if there are too few, or a file would be lost.
class Outputs {
 public:
  explicit Outputs(const Options& options);

  /// Takes the outputs of the next sheets off `names`. There may be `many` of those.
  void take_from(std::span<const std::string>& names, bool many);
  /// For a pattern of documents: if the output pattern names PDF or TIFF files, the next of them
  /// gathers the sheets up to end_document().
  void begin_document();
  void end_document();

  /// Whether one file takes the pages of all the current sheets.
  bool gathers() const { return gathers_; }
  /// Whether the names have served a sheet, and cannot serve another.
  bool are_used_up() const { return used_ && !gathers_ && !pattern_; }
  /// The next sheet's names. A sheet that is skipped uses up its numbers too.
  std::vector<std::string> next();
  /// Notes that a sheet with these names is processed.
  void use(const std::vector<std::string>& names);
  /// Whether a sheet so far writes this file.
  bool include(const std::string& path) const;

 private:
  bool holds_pages(const std::string& name) const;

  const Options& options_;
  int64_t counter_;
  std::optional<NamePattern> pattern_;
  std::vector<std::string> names_;
  bool gathers_ = false;
  bool used_ = false;
  std::set<std::string> written_;
};

}  // namespace framelane::unpaper
