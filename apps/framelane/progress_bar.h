#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

#include "framelane/pipeline.h"

namespace framelane::cli {

/// Keeps a pipeline's progress, rate and time left on the last line of standard error, which must
/// be a terminal. It gives way to log lines, and erases itself at the end.
class ProgressBar {
 public:
  explicit ProgressBar(const Pipeline& pipeline);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

 private:
  void draw_until(const std::stop_token& stop);
  void erase();

  const Pipeline& pipeline_;
  std::mutex mutex_;
  std::condition_variable_any timer_;
  bool visible_ = false;
  std::jthread thread_;
};

}  // namespace framelane::cli
