#pragma once

#include "process.h"
#include "workloads.h"

namespace framelane::bench {

/// A program that is timed as whole processes. Contenders take turns, which spreads a busy
/// machine's noise over them all.
struct Contender {
  Row row;
  std::vector<CommandLine> commands;  ///< Run side by side. Empty when it cannot run.

  /// Adds the time for each of `items` to the row. A peer that fails drops out, with a note; any
  /// other throws.
  void run_once(const std::filesystem::path& folder, double items);
};

/// `framelane run` on the CPU.
Contender framelane_run(Row row, const std::string& line, const Options& options);

}  // namespace framelane::bench
