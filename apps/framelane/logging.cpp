#include "logging.h"

#include <fmt/core.h>

#include <cstdlib>
#include <optional>

#include "commands.h"
#include "core/log_entry.h"
#include "core/passwords.h"
#include "core/text.h"
#include "stray_output.h"

namespace framelane::cli {
namespace {

constexpr const char* kVariable = "FRAMELANE_LOG_FORMAT";

/// The last one counts.
std::optional<std::string_view> take_option(std::vector<char*>& words) {
  std::optional<std::string_view> value;
  for (auto word = words.begin(); word != words.end() && std::string_view(*word) != "--";) {
    const std::string_view text = *word;
    const size_t equals = text.find('=');
    if (text.substr(0, equals) != kLogFormatOption) {
      ++word;
      continue;
    }
    word = words.erase(word);
    value = equals != std::string_view::npos ? text.substr(equals + 1) : "";
    if (equals == std::string_view::npos && word != words.end()) {
      value = *word;
      word = words.erase(word);
    }
  }
  return value;
}

}  // namespace

void take_log_format(std::vector<char*>& words) {
  const std::optional<std::string_view> option = take_option(words);
  const char* variable = std::getenv(kVariable);
  if (!option && (variable == nullptr || *variable == '\0')) return;
  const std::string format = lower_case(option ? *option : variable);
  if (format != "text" && format != "json") {
    throw UsageError(fmt::format("{} is '{}'; expected text or json",
                                 option ? kLogFormatOption : kVariable, safe_to_quote(format)));
  }
  unsetenv(kVariable);  // What a child process writes is captured, and would be wrapped twice.
  if (format == "text") return;
  set_log_format(LogFormat::Json);
  capture_stray_output();
}

bool logs_json() { return log_format() == LogFormat::Json; }

void log_always(const Diagnostic& diagnostic, std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  log_entry({diagnostic, std::string(text), Severity::Error});
}

void log_always(Severity severity, std::string_view text) {
  log_always({.severity = severity, .message = std::string(text)}, text);
}

}  // namespace framelane::cli
