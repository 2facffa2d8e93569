// Shell completion. The scripts only hand the line to the program, so they never go stale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace framelane::cli {

/// The hidden verb that the scripts call, with the command line up to the cursor.
inline constexpr std::string_view kCompleteVerb = "__complete";

struct OptionSyntax {
  std::string name;
  std::string value;  ///< As --help shows it, such as `FILE` or `TEXT:{cpu,cuda}`; empty for none.
};

struct VerbSyntax {
  std::string name;
  std::vector<OptionSyntax> options;
  OptionSyntax positional;
};

/// A first line of `files` if a file's name may come too, or else `words`. Then a line for each
/// way to go on from the end of `line`, holding only the text to add.
std::string complete(const std::vector<VerbSyntax>& verbs, std::string_view line);

}  // namespace framelane::cli
