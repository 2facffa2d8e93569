#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/diagnostic.h"

namespace framelane {

/// The most text that a pipeline may have, in either syntax.
inline constexpr size_t kMaxPipelineBytes = size_t{16} << 20;

/// Whether `byte` follows the first byte of a UTF-8 character.
inline bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// `text` in single quotes for a message, shortened if it is long.
std::string quote(std::string_view text);
/// `Did you mean 'x'?` when a candidate is close to `name`, else `otherwise`.
std::string suggest(std::string_view name, std::span<const std::string> candidates,
                    std::string otherwise);
/// Error E011, for text above kMaxPipelineBytes.
Diagnostic too_much_text(const std::string& file);

/// Turns byte offsets into lines and columns, both counted from 1. A column is a character.
class TextPositions {
 public:
  /// `text` must outlive the object.
  TextPositions(std::string_view text, std::string file);
  Location at(size_t offset, std::string path = {}) const;

 private:
  struct Cursor {
    int line = 1;
    int column = 1;
    void advance(std::string_view bytes);
  };
  static constexpr size_t kStride = 256;

  std::string_view text_;
  std::string file_;
  std::vector<Cursor> marks_;  ///< One for every kStride bytes.
};

}  // namespace framelane
