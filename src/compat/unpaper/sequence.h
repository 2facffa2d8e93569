// From the names on the command line to sheets, and from sheets to runs of the engine.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compat/unpaper/options.h"

namespace framelane::unpaper {

struct Input {
  std::string path;
  uint64_t page = 0;   ///< Of a document, from 1; zero for an image file.
  bool blank = false;  ///< The path and page are then a neighbour's, which gives its size.
};

struct Sheet {
  int64_t number = 0;
  std::vector<Input> inputs;
  std::vector<std::string> outputs;  ///< One for each output page.
};

/// The sheets of one run: from image files, or from one document in the order of its pages.
struct Job {
  std::vector<Sheet> sheets;  ///< Never empty.
  bool gathers = false;       ///< All pages go to one PDF or TIFF file.

  const Input& first_input() const { return sheets.front().inputs.front(); }
  bool reads_document() const { return first_input().page > 0; }
};

struct Sequence {
  std::vector<Job> jobs;
  Diagnostics warnings;
  /// What ended the list. As in unpaper, the sheets before it are still to be processed.
  std::optional<Diagnostic> error;
};

/// The pages of a document, or zero for any other file. May throw Error.
using PageCounter = std::function<uint64_t(const std::string& path)>;

/// Looks at which files exist, and changes none.
Sequence list_sheets(const Options& options, const PageCounter& count_pages);

}  // namespace framelane::unpaper
