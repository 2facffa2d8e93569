#pragma once

#include <cstdio>
#include <string_view>

namespace framelane::cli {

/// Writes `text`, and a line break unless it ends in one. Errors stay in the stream's state.
inline void print_line(std::string_view text, std::FILE* stream = stdout) {
  std::fwrite(text.data(), 1, text.size(), stream);
  if (!text.ends_with('\n')) std::fputc('\n', stream);
}

}  // namespace framelane::cli
