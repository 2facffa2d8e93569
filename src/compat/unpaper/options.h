// What an unpaper command line asks for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compat/unpaper/values.h"
#include "framelane/diagnostic.h"
#include "framelane/properties.h"

namespace framelane::unpaper {

/// The release whose behaviour is followed. Callers compare it with the least that they need.
inline constexpr std::string_view kVersion = "7.0.0";

inline constexpr int64_t kDefaultDpi = 300;

enum class Request { Clean, Help, Version, Install };
enum class Verbosity { Quiet, Normal, Verbose, DebugSave };

/// A property of ScanClean.
struct Setting {
  Value value;
  std::string origin;  ///< The option and value that gave it, for messages.
  int64_t dpi = 0;     ///< Of a size whose sides both have a unit: what converted them.
};

struct Options {
  Request request = Request::Clean;
  std::vector<std::string> names;
  Diagnostics warnings;

  int64_t start_sheet = 1;
  std::optional<int64_t> end_sheet;
  std::optional<int64_t> start_input;
  std::optional<int64_t> start_output;
  NumberList sheets = NumberList::everything();
  NumberList excluded;
  NumberList insert_blank;
  NumberList replace_blank;
  int input_pages = 1;
  int output_pages = 1;
  bool patterns = true;
  bool overwrite = false;
  bool test_only = false;

  std::optional<int64_t> dpi;
  std::map<std::string, Setting> settings;
  /// The sheets that leave a stage out, by its name in ScanClean's `skip`.
  std::map<std::string, NumberList> skipped;

  std::string output_format;  ///< Empty to follow each name.
  int64_t jpeg_quality = 85;
  int64_t pdf_dpi = 300;
  bool pdf_lossless = false;
  bool render_text_pages = false;

  Verbosity verbosity = Verbosity::Normal;
  std::string device = "auto";
  std::optional<int> gpu;
  int64_t threads = 0;
  int64_t streams = 0;
  bool progress = false;
  bool perf = false;
  std::string stats_file;
  std::string install_folder;
};

/// Reads no further than `--help` or `--version`. Throws Error for a bad option or value.
Options parse_command_line(std::span<const std::string> words);
std::string help_text();

}  // namespace framelane::unpaper
