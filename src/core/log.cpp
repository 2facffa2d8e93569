#include "framelane/log.h"

#include <fmt/core.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <mutex>
#include <nlohmann/json.hpp>

#include "core/log_entry.h"
#include "core/passwords.h"

namespace framelane {
namespace {

using Sink = std::function<void(const Diagnostic&)>;

spdlog::logger logger_for(std::FILE* stream) {
  using StreamSink = spdlog::sinks::stdout_sink_base<spdlog::details::console_nullmutex>;
  spdlog::logger logger("framelane", std::make_shared<StreamSink>(stream));
  logger.set_pattern("%v");
  return logger;
}

struct Log {
  std::mutex mutex;
  std::function<void()> before_line;
  spdlog::logger logger = logger_for(stderr);

  std::mutex sink_mutex;  // Apart, since a write to a full pipe holds the other.
  std::shared_ptr<const Sink> sink;
};

Log& shared_log() {
  static Log& instance = *new Log;  // Never destroyed: threads may log while the process exits.
  return instance;
}

std::atomic<Severity> threshold = Severity::Warning;
std::atomic<LogFormat> chosen_format = LogFormat::Text;

std::shared_ptr<const Sink> current_sink() {
  const std::lock_guard lock(shared_log().sink_mutex);
  return shared_log().sink;
}

/// RFC 3339, in UTC.
std::string time_now() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  const int64_t milliseconds = since_epoch / std::chrono::milliseconds(1);
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900,
                     parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     milliseconds % 1000);
}

std::string json_line(const LogEntry& entry) {
  const auto [severity, code, location, message, fix] = without_passwords(entry.diagnostic);
  nlohmann::ordered_json json{{"time", time_now()},
                              {"level", to_string(severity)},
                              {"message", message.substr(0, message.find_last_not_of('\n') + 1)}};
  if (!code.empty()) json["code"] = code;
  if (!location.path.empty()) json["location"] = location.path;
  if (!location.file.empty()) json["file"] = location.file;
  if (location.line > 0) json["line"] = location.line;
  if (location.column > 0) json["column"] = location.column;
  if (!fix.empty()) json["fix"] = fix;
  for (const LogEntry::Field& field : entry.fields) {
    std::visit([&](const auto& value) { json[field.first] = value; }, field.second);
  }
  // In ASCII, since some readers of lines also break them at U+0085 and U+2028.
  return json.dump(-1, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace

void log_entry(const LogEntry& entry) {
  if (std::max(entry.diagnostic.severity, entry.shown_as) < threshold.load()) return;
  if (const auto sink = current_sink()) return (*sink)(without_passwords(entry.diagnostic));
  Log& shared = shared_log();
  const std::lock_guard lock(shared.mutex);
  const std::string line = log_format() == LogFormat::Json ? json_line(entry) : entry.text;
  if (shared.before_line) shared.before_line();
  shared.logger.log(spdlog::level::info, spdlog::string_view_t(line.data(), line.size()));
}

void log(Severity severity, std::string_view message) {
  log_entry({{.severity = severity, .message = std::string(message)}, std::string(message)});
}

void log(const Diagnostic& diagnostic) { log_entry({diagnostic, to_string(diagnostic)}); }

void set_log_threshold(Severity severity) { threshold = severity; }

LogFormat log_format() { return chosen_format; }

void set_log_format(LogFormat format) { chosen_format = format; }

void set_log_sink(Sink sink) {
  // The old sink is destroyed after the lock is let go, since that too may run the host's code.
  auto other = sink ? std::make_shared<const Sink>(std::move(sink)) : nullptr;
  const std::lock_guard lock(shared_log().sink_mutex);
  shared_log().sink.swap(other);
}

void set_log_stream(std::FILE* stream) {
  Log& shared = shared_log();
  const std::lock_guard lock(shared.mutex);
  shared.logger = logger_for(stream);
}

void set_before_log_hook(std::function<void()> hook) {
  Log& shared = shared_log();
  const std::lock_guard lock(shared.mutex);
  shared.before_line = std::move(hook);
}

}  // namespace framelane
