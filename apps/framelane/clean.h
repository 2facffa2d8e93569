// `framelane clean`: DocumentReader ! PageClean ! DocumentWriter, with an optional report.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "commands.h"
#include "framelane/properties.h"

namespace CLI {
class App;
}

namespace framelane::cli {

struct CleanArguments {
  /// Values for a module's properties, which checks them.
  using Settings = std::map<std::string, Value>;

  std::string input;
  std::string output;
  std::string format;
  std::optional<std::string> report;  ///< Empty for a folder beside the output.
  Settings reader;
  Settings cleaner;
  Settings writer;
  RunArguments run{.device = "cpu"};
};

void add_options(CLI::App& verb, CleanArguments& arguments);
ExitStatus clean(const CleanArguments& arguments);

}  // namespace framelane::cli
