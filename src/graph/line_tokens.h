#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/text.h"

namespace framelane {

/// A piece of the one-line form, with its quotes and escapes removed.
struct LineToken {
  enum class Type {
    Word,        ///< A module's type.
    Assignment,  ///< `key=text`
    Reference,   ///< `@text`
    Link,        ///< `!`
    ChainEnd,    ///< `;`, or the end of the line.
  };

  Type type = Type::Word;
  size_t offset = 0;
  std::string key;
  std::string text;
};

/// Splits `line`, quoting as a POSIX shell does. The last token is a ChainEnd. Gives nothing, and a
/// diagnostic, if a quote is left open or the line is beyond a limit.
std::optional<std::vector<LineToken>> split_line(std::string_view line,
                                                 const TextPositions& positions,
                                                 Diagnostics& diagnostics);

}  // namespace framelane
