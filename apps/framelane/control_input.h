#pragma once

#include <string>
#include <thread>

#include "framelane/pipeline.h"

namespace framelane::cli {

/// Gives a pipeline the lines of `--control`: those that are there already before it returns, and
/// later ones from a thread of its own. A bad line is logged, and changes nothing.
class ControlInput {
 public:
  /// `path` is a file, a FIFO, or `-` for standard input. Throws UsageError.
  ControlInput(const std::string& path, Pipeline& pipeline);
  ~ControlInput();
  ControlInput(const ControlInput&) = delete;
  ControlInput& operator=(const ControlInput&) = delete;

 private:
  enum class Outcome { Read, Nothing, Ended };

  Outcome read_some(int timeout_ms);
  void end_line();

  const std::string name_;
  Pipeline& pipeline_;
  int file_ = -1;
  std::string line_;
  int line_number_ = 0;
  std::jthread thread_;
};

}  // namespace framelane::cli
