#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "framelane/frame.h"

namespace framelane::io {

/// An output path with `{name}`, `{dir}`, `{ext}`, `{index}` or `{index:04}` in it. `{{` and `}}`
/// are single braces, and any other brace is text.
class PathTemplate {
 public:
  explicit PathTemplate(std::string_view text);

  bool has_placeholder() const;
  bool has_index() const;
  /// A frame with no source has its index for a name. An empty value leaves no doubled or leading
  /// slash behind.
  std::string expand(const FrameInfo& frame, std::string_view extension) const;

 private:
  enum class Field { Text, Name, Folder, Extension, Index };

  struct Part {
    Field field = Field::Text;
    std::string text;
    int digits = 1;
  };

  /// A Text part when `name` is that of no placeholder.
  static Part parse_placeholder(std::string_view name);
  static std::string value_of(const Part& part, const FrameInfo& frame, std::string_view extension);

  std::vector<Part> parts_;
};

}  // namespace framelane::io
