#pragma once

#include <string>
#include <string_view>

namespace framelane::io {

/// The `path` that stands for standard input or output.
inline constexpr std::string_view kStandardStream = "-";

/// A `path` property, with a leading `~/` expanded, since no shell sees inside a pipeline. Throws
/// Error if it is empty.
std::string resolve_user_path(const std::string& path);

/// Views into a path. A dot at the start of a name begins no extension.
struct PathParts {
  std::string_view folder;  ///< With no slash at its end.
  std::string_view stem;
  std::string_view extension;  ///< Without the dot.
};

PathParts split_path(std::string_view path);
/// `path` less a last `.gz` or `.xz`.
std::string_view without_compression(std::string_view path);

/// The order that people expect: `2` before `10`, `a` beside `A`, and a folder's files together.
/// Only equal strings tie.
bool natural_less(std::string_view left, std::string_view right);

}  // namespace framelane::io
