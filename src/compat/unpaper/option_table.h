// Every option, declared once for the parser and for --help.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "compat/unpaper/options.h"

namespace framelane::unpaper {

/// One use of an option.
struct Use {
  std::string_view name;   ///< The option's full name.
  std::string_view value;  ///< Empty if there is none.

  std::string to_string() const;
};

/// Throws Error if the value is bad.
using Action = std::function<void(Options&, const Use&)>;

struct Option {
  /// The full name, then any aliases, with commas between. A single letter is a short option.
  std::string_view names;
  /// What --help calls the value. Empty if there is none, and in brackets if it may be left out.
  std::string_view value;
  std::string_view help;
  Action action;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
  /// False for Framelane's own, which give way when an abbreviation also fits one of unpaper's.
  bool is_original = true;
};

/// Those that choose files and sheets, and say how to run.
std::vector<OptionGroup> run_options();
/// Those that set ScanClean's properties.
std::vector<OptionGroup> stage_options();

/// Sets the kind of pixels if the value is `pbm`, `pgm` or `ppm`, and says whether it is.
bool set_pnm_type(Options& options, const Use& use);
/// For values that unpaper passes over.
void warn_of_ignored_value(Options& options, const Use& use, std::string_view expected,
                           std::string_view taken);
/// Throws Error unless the value is one of `choices`, which have commas between.
std::string require_choice(const Use& use, std::string_view choices);

}  // namespace framelane::unpaper
