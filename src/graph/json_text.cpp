#include "graph/json_text.h"

#include <algorithm>
#include <cstdint>

namespace framelane {
namespace {

constexpr size_t kNone = std::string::npos;

void append_utf8(std::string& text, uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80 >> tail) | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

std::optional<std::string> from_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) return std::nullopt;
  const auto unit = [&](size_t at) -> uint32_t {
    const auto first = static_cast<uint8_t>(bytes[at]);
    const auto second = static_cast<uint8_t>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if ((code & 0xF800) == 0xD800) {
      at += 2;
      const bool paired = code < 0xDC00 && at < bytes.size() && (unit(at) & 0xFC00) == 0xDC00;
      if (!paired) return std::nullopt;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(text, code);
  }
  return text;
}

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

std::optional<std::string> to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes.substr(2), true);
  // JSON starts with an ASCII character, which in UTF-16 has one zero byte.
  if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) {
    return from_utf16(bytes, bytes[0] == 0);
  }
  return std::string(bytes);
}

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
