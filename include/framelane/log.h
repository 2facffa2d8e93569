#pragma once

#include <functional>
#include <string_view>

#include "framelane/diagnostic.h"

namespace framelane {

/// Writes a line to standard error if `severity` reaches the threshold. Thread-safe.
void log(Severity severity, std::string_view message);
/// The threshold starts at Severity::Warning.
void set_log_threshold(Severity severity);
/// Runs `hook` before each line, so that a progress bar can erase itself. Empty removes it.
void set_before_log_hook(std::function<void()> hook);

}  // namespace framelane
