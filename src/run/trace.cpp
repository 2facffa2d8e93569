#include "run/trace.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/json_dump.h"

namespace framelane::run {
namespace {

[[noreturn]] void fail(const std::string& path) {
  throw Error("E904", fmt::format("cannot write the trace to '{}': {}", path, std::strerror(errno)),
              "choose a writable place with free space");
}

}  // namespace

Trace::Trace(std::string path, const Plan& plan)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "we")) {
  if (file_ == nullptr) fail(path_);
  for (const PlanStep& step : plan.steps) quoted_ids_.push_back(dump_json(step.id));
  std::fputs(R"({"traceEvents": [
{"ph":"M","pid":1,"name":"process_name","args":{"name":"host"}},
{"ph":"M","pid":2,"name":"process_name","args":{"name":"device"}})",
             file_);
}

Trace::~Trace() {
  if (file_ != nullptr) std::fclose(file_);
}

void Trace::host_span(size_t plan_step, Clock::time_point start, Clock::time_point end,
                      size_t items) {
  const std::lock_guard lock(mutex_);
  const size_t thread =
      thread_numbers_.emplace(std::this_thread::get_id(), thread_numbers_.size() + 1).first->second;
  write(fmt::format(
      R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{:.3f},"dur":{:.3f},"args":{{"items":{}}}}})",
      thread, quoted_ids_[plan_step], microseconds(start), microseconds(end) - microseconds(start),
      items));
}

void Trace::device_span(size_t plan_step, int stream, Clock::time_point start,
                        Clock::time_point end) {
  const std::lock_guard lock(mutex_);
  device_spans_ += 1;
  // Asynchronous events, since work queued on one stream overlaps without nesting.
  for (const auto& [phase, time] : {std::pair{'b', start}, std::pair{'e', end}}) {
    write(fmt::format(
        R"({{"ph":"{}","pid":2,"tid":{},"cat":"device","id":{},"name":{},"ts":{:.3f},"args":{{"stream":{}}}}})",
        phase, stream, device_spans_, quoted_ids_[plan_step], microseconds(time), stream));
  }
}

void Trace::close() {
  std::fputs("\n]}\n", file_);
  const bool failed = std::ferror(file_) != 0;
  if (std::fclose(std::exchange(file_, nullptr)) != 0 || failed) fail(path_);
}

double Trace::microseconds(Clock::time_point time) const {
  return std::chrono::duration<double, std::micro>(time - origin_).count();
}

void Trace::write(const std::string& events) { std::fprintf(file_, ",\n%s", events.c_str()); }

}  // namespace framelane::run
