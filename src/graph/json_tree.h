#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/properties.h"
#include "graph/text.h"

namespace framelane {

/// A JSON value that remembers where it was written, and the order of its members.
struct JsonNode {
  enum class Type { Null, Bool, Number, String, Array, Object };

  Type type = Type::Null;
  std::string key;    ///< Of a member of an object.
  size_t offset = 0;  ///< Of the key, or of the value when there is none.
  Value scalar;
  std::vector<JsonNode> children;

  /// The first member with this key, or null.
  const JsonNode* find(std::string_view name) const;
  const std::string& text() const { return std::get<std::string>(scalar); }
};

/// For example `an object`.
std::string_view describe(JsonNode::Type type);

/// Parses strict JSON. Gives nothing after a syntax error or beyond a limit. A repeated key is
/// reported and left out.
std::optional<JsonNode> parse_json_tree(std::string_view text, const TextPositions& positions,
                                        Diagnostics& diagnostics);

}  // namespace framelane
