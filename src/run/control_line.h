// The text form of Pipeline's set, send and stop. Words are quoted as in a one-line pipeline.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "framelane/properties.h"

namespace framelane::run {

struct ControlLine {
  enum class Verb { Set, Send, Stop };

  Verb verb = Verb::Stop;
  std::optional<uint64_t> at_frame;
  std::string module_id;
  std::string command;
  Properties values;  ///< The properties to set, or the command's arguments.
};

/// Nothing for a blank line or a comment. Throws Error.
std::optional<ControlLine> parse_control_line(std::string_view text);

}  // namespace framelane::run
