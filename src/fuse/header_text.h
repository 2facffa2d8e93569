#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace framelane::fuse {

/// Appends a header's text, without its includes of the headers that are appended before it.
inline void append_header(std::string& source, std::string_view text) {
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    if (!line.starts_with("#include \"")) source.append(line).push_back('\n');
    start = end + 1;
  }
}

}  // namespace framelane::fuse
