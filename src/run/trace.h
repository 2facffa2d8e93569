#pragma once

#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "framelane/plan.h"
#include "run/item.h"

namespace framelane::run {

/// Streams spans to a file in the Trace Event format, which Perfetto opens. Thread-safe.
class Trace {
 public:
  /// Throws Error if the file cannot be made.
  Trace(std::string path, const Plan& plan);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// A step's time on the calling thread.
  void host_span(size_t plan_step, Clock::time_point start, Clock::time_point end, size_t items);
  /// From queueing a step's device work until it was seen to be done.
  void device_span(size_t plan_step, int stream, Clock::time_point start, Clock::time_point end);
  /// Completes the file. Throws Error if any of it could not be written.
  void close();

 private:
  double microseconds(Clock::time_point time) const;
  void write(const std::string& events);

  const std::string path_;
  const Clock::time_point origin_ = Clock::now();
  std::vector<std::string> quoted_ids_;
  std::mutex mutex_;
  std::FILE* file_;
  std::map<std::thread::id, size_t> thread_numbers_;
  uint64_t device_spans_ = 0;
};

}  // namespace framelane::run
