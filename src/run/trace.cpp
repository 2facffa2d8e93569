#include "run/trace.h"

#include <fmt/core.h>

#include <utility>

#include "core/json_dump.h"

namespace framelane::run {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;
constexpr std::string_view kHead = R"({"traceEvents": [
{"ph":"M","pid":1,"name":"process_name","args":{"name":"host"}},
{"ph":"M","pid":2,"name":"process_name","args":{"name":"device"}})";

Error no_trace(const Error& cause) {
  return {"E904", "there is no trace: " + cause.diagnostic().message,
          "choose a writable place with free space"};
}

}  // namespace

Trace::Trace(const std::string& path, const Plan& plan) : unwritten_(kHead) {
  for (const PlanStep& step : plan.steps) quoted_ids_.push_back(dump_json(step.id));
  try {
    file_ = OutputFile::open(path, {.makes_folders = false});
  } catch (const Error& error) {
    throw no_trace(error);
  }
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
  unwritten_ += "\n]}\n";
  flush();
  if (failure_) throw Error(*failure_);
  try {
    file_->commit();
  } catch (const Error& error) {
    throw no_trace(error);
  }
}

double Trace::microseconds(Clock::time_point time) const {
  return std::chrono::duration<double, std::micro>(time - origin_).count();
}

void Trace::write(const std::string& events) {
  unwritten_.append(",\n").append(events);
  if (unwritten_.size() >= kChunkBytes) flush();
}

/// A trace that fails gives its room back, and the run goes on.
void Trace::flush() {
  try {
    if (file_) file_->write(unwritten_);
  } catch (const Error& error) {
    failure_ = no_trace(error);
    file_.reset();
  }
  unwritten_.clear();
}

}  // namespace framelane::run
