#include "framelane/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <mutex>

namespace framelane {
namespace {

struct Log {
  Log() { logger.set_pattern("%v"); }

  std::mutex mutex;
  std::function<void()> before_line;
  spdlog::logger logger{"framelane", std::make_shared<spdlog::sinks::stderr_sink_st>()};
};

Log& shared_log() {
  static Log& instance = *new Log;  // Never destroyed: threads may log while the process exits.
  return instance;
}

std::atomic<Severity> threshold = Severity::Warning;

}  // namespace

void log(Severity severity, std::string_view message) {
  if (severity < threshold.load()) return;
  Log& shared = shared_log();
  const std::lock_guard lock(shared.mutex);
  if (shared.before_line) shared.before_line();
  const auto level = severity == Severity::Error     ? spdlog::level::err
                     : severity == Severity::Warning ? spdlog::level::warn
                                                     : spdlog::level::info;
  shared.logger.log(level, spdlog::string_view_t(message.data(), message.size()));
}

void set_log_threshold(Severity severity) { threshold = severity; }

void set_before_log_hook(std::function<void()> hook) {
  Log& shared = shared_log();
  const std::lock_guard lock(shared.mutex);
  shared.before_line = std::move(hook);
}

}  // namespace framelane
