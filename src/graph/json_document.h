#pragma once

#include <string>
#include <string_view>

#include "graph/json_tree.h"

namespace framelane {

/// A JSON object that was read as a pipeline is: UTF-8 or UTF-16, with comments and trailing
/// commas, and with no key twice.
class JsonDocument {
 public:
  /// `name` is for diagnostics. Throws Error E011 to E014.
  JsonDocument(std::string_view bytes, std::string name);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  const std::string& name() const { return name_; }
  const JsonNode& root() const { return root_; }
  Location location_of(const JsonNode& node) const { return positions_.at(node.offset); }

 private:
  std::string name_;
  std::string text_;
  TextPositions positions_;
  JsonNode root_;
};

/// The content of a regular file of at most `limit` bytes. `what` is as `the manifest`. Throws
/// Error with `code`.
std::string read_small_file(const std::string& path, size_t limit, std::string_view what,
                            const char* code);

}  // namespace framelane
