#include "graph/text.h"

#include <algorithm>
#include <utility>

#include "core/passwords.h"

namespace framelane {
namespace {

constexpr size_t kLongestQuote = 120;

}  // namespace

std::string quote(std::string_view text) {
  const std::string safe = safe_to_quote(text);
  if (safe.size() <= kLongestQuote) return "'" + safe + "'";
  size_t size = kLongestQuote;
  while (size > 0 && continues_character(safe[size])) --size;
  return "'" + safe.substr(0, size) + "...'";
}

std::string suggest(std::string_view name, std::span<const std::string> candidates,
                    std::string otherwise) {
  if (name.size() > kLongestQuote) return otherwise;
  const std::string nearest = nearest_name(name, candidates);
  if (nearest.empty()) return otherwise;
  return "Did you mean " + quote(nearest) + "?";
}

Diagnostic too_much_text(const std::string& file) {
  return {Severity::Error,
          "E011",
          {.file = file},
          "the pipeline is longer than the limit of 16 MiB",
          "Check that this is a pipeline and not one of its inputs."};
}

void TextPositions::Cursor::advance(std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte == '\n') {
      ++line;
      column = 1;
    } else if (!continues_character(byte)) {
      ++column;
    }
  }
}

TextPositions::TextPositions(std::string_view text, std::string file)
    : text_(text), file_(std::move(file)) {
  Cursor cursor;
  for (size_t offset = 0; offset <= text.size(); offset += kStride) {
    marks_.push_back(cursor);
    cursor.advance(text.substr(offset, kStride));
  }
}

Location TextPositions::at(size_t offset, std::string path) const {
  offset = std::min(offset, text_.size());
  Cursor cursor = marks_[offset / kStride];
  cursor.advance(text_.substr(offset - offset % kStride, offset % kStride));
  return {std::move(path), file_, cursor.line, cursor.column};
}

}  // namespace framelane
