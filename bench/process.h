// Other programs, and the folder that they work in.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "result.h"

namespace framelane::bench {

using CommandLine = std::vector<std::string>;

/// The status of a program that was not found, and of a peer script that lacks its library.
inline constexpr int kNotInstalled = 127;

struct Outcome {
  int status = 0;  ///< The first that was not zero.
  double seconds = 0;
  std::string output;
  std::string errors;

  /// `not installed`, or how it failed.
  std::string problem() const;
};

/// Runs `commands` side by side in `folder`, and waits for them all.
Outcome run_commands(const std::vector<CommandLine>& commands,
                     const std::filesystem::path& folder = ".");

/// Runs a peer that prints the seconds of each timed run of `items` items, one a line.
Row run_self_timed_peer(Row row, const CommandLine& command, int items,
                        const std::filesystem::path& folder = ".");

/// The `framelane` program beside this one.
std::string framelane_program();
std::string peer_script(const std::string& name);
/// The interpreter itself, past any wrapper, if it can import `module`. FRAMELANE_BENCH_PYTHON
/// names the one to try in place of python3.
std::optional<std::string> python_with(const std::string& module);

/// A new folder, in memory if `bytes` fit there. It goes when this process ends, however it ends.
class ScratchFolder {
 public:
  explicit ScratchFolder(uintmax_t bytes);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  pid_t cleaner_ = -1;
  int cleaner_input_ = -1;
};

}  // namespace framelane::bench
