// The form of what the program writes to standard error.
#pragma once

#include <string_view>
#include <vector>

#include "framelane/diagnostic.h"

namespace framelane::cli {

inline constexpr std::string_view kLogFormatOption = "--log-format";

/// Applies `--log-format`, or else FRAMELANE_LOG_FORMAT, and takes the option out of `words`. This
/// comes before any verb parses them, so that its complaints have that form too. Throws UsageError.
void take_log_format(std::vector<char*>& words);
bool logs_json();

/// Logs `text` for people, or else `diagnostic`, even under --quiet.
void log_always(const Diagnostic& diagnostic, std::string_view text);
void log_always(Severity severity, std::string_view text);

}  // namespace framelane::cli
