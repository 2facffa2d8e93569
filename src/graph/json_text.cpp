#include "graph/json_text.h"

#include <algorithm>

namespace framelane {
namespace {

constexpr size_t kNone = std::string::npos;

/// The offset of the quote that closes the string opened at `start`, or the end of the text.
size_t end_of_string(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

/// The offset after the comment at `start`; kNone if there is none, or it is never closed.
size_t end_of_comment(std::string_view text, size_t start) {
  const std::string_view opening = text.substr(start, 2);
  if (opening == "//") return std::min(text.find('\n', start), text.size());
  if (opening != "/*") return kNone;
  const size_t closing = text.find("*/", start + 2);
  return closing == kNone ? kNone : closing + 2;
}

}  // namespace

std::string to_strict_json(std::string text) {
  size_t comma = kNone;  // Set while the last token is a comma that follows a value.
  bool after_value = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') continue;
    if (letter == '/') {
      const size_t end = end_of_comment(text, at);
      if (end == kNone) break;  // The parser reports it.
      text.replace(at, end - at, end - at, ' ');
      at = end - 1;
      continue;
    }
    if (letter == '"') at = end_of_string(text, at);
    if ((letter == '}' || letter == ']') && comma != kNone) text[comma] = ' ';
    comma = letter == ',' && after_value ? at : kNone;
    after_value = letter != ',' && letter != ':' && letter != '{' && letter != '[';
  }
  return text;
}

}  // namespace framelane
