// For the programs, whose lines for people differ from the diagnostics that they stand for.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "framelane/log.h"

namespace framelane {

struct LogEntry {
  using Field = std::pair<std::string, std::variant<bool, uint64_t, double, std::string>>;

  Diagnostic diagnostic;  ///< For a sink, and for LogFormat::Json.
  std::string text;       ///< For LogFormat::Text.
  /// It passes the threshold if this or its own severity does.
  Severity shown_as = Severity::Info;
  std::vector<Field> fields;  ///< Further keys for LogFormat::Json.
};

void log_entry(const LogEntry& entry);
LogFormat log_format();
/// Where lines go in place of standard error. It must stay open until another is set.
void set_log_stream(std::FILE* stream);

}  // namespace framelane
