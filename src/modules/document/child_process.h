#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace framelane::document {

struct ChildLimits {
  size_t output_bytes = 0;
  std::chrono::seconds time{};
  std::function<bool()> is_cancelled;  ///< Asked several times a second.
};

struct ChildResult {
  enum class Outcome { Succeeded, NotFound, Failed, Cancelled };

  Outcome outcome = Outcome::Failed;
  std::string failure;  ///< A clause, such as `it exited with status 1`.
  std::string output;
  std::string errors;  ///< The start of its standard error.
};

/// Runs the program `arguments[0]`, found on PATH, with no shell and no input. It is killed when it
/// goes over a limit.
ChildResult run_child(std::vector<std::string> arguments, const ChildLimits& limits);

}  // namespace framelane::document
