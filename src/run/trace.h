#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/output_file.h"
#include "framelane/plan.h"
#include "run/item.h"

namespace framelane::run {

/// Streams spans to a file in the Trace Event format, which Perfetto opens. The file appears whole
/// or not at all. Thread-safe.
class Trace {
 public:
  /// Throws Error if the file cannot be made.
  Trace(const std::string& path, const Plan& plan);

  /// A step's time on the calling thread.
  void host_span(size_t plan_step, Clock::time_point start, Clock::time_point end, size_t items);
  /// From queueing a step's device work until it was seen to be done.
  void device_span(size_t plan_step, int stream, Clock::time_point start, Clock::time_point end);
  /// Completes the file. Throws Error if any of it could not be written.
  void close();

 private:
  double microseconds(Clock::time_point time) const;
  void write(const std::string& events);
  void flush();

  const Clock::time_point origin_ = Clock::now();
  std::vector<std::string> quoted_ids_;
  std::mutex mutex_;
  std::unique_ptr<OutputFile> file_;  // Null after a failure.
  std::optional<Error> failure_;
  std::string unwritten_;
  std::map<std::thread::id, size_t> thread_numbers_;
  uint64_t device_spans_ = 0;
};

}  // namespace framelane::run
