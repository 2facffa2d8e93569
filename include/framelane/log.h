// The process's log. Every function is thread-safe.
#pragma once

#include <functional>
#include <string_view>

#include "framelane/diagnostic.h"

namespace framelane {

/// Json is one object a line, with the keys that docs/operations.md lists.
enum class LogFormat { Text, Json };

/// Writes a line to standard error if `severity` reaches the threshold.
void log(Severity severity, std::string_view message);
/// The same with a code, a location and a fix.
void log(const Diagnostic& diagnostic);
/// The threshold starts at Severity::Warning.
void set_log_threshold(Severity severity);
/// The format starts as LogFormat::Text.
void set_log_format(LogFormat format);
/// Gives `sink` each line that reaches the threshold, in place of standard error; empty restores
/// that. A plain message has no code, and passwords are hidden. The sink must not throw. It runs
/// on the thread that logs, with no lock held, so calls may overlap and may outlast its removal.
void set_log_sink(std::function<void(const Diagnostic&)> sink);
/// Runs `hook` before each line, so that a progress bar can erase itself. Empty removes it.
void set_before_log_hook(std::function<void()> hook);

}  // namespace framelane
