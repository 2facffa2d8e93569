#include "graph/json_document.h"

#include <fmt/core.h>

#include <utility>

#include "core/small_file.h"
#include "core/unicode.h"
#include "graph/json_text.h"

namespace framelane {
namespace {

std::string decode(std::string_view bytes, const std::string& name) {
  if (std::optional<std::string> text = to_utf8(bytes)) return *std::move(text);
  throw Error({Severity::Error,
               "E012",
               {.file = name},
               "the file starts as UTF-16 text, but is not valid UTF-16",
               "Save it again as UTF-8."});
}

}  // namespace

JsonDocument::JsonDocument(std::string_view bytes, std::string name)
    : name_(std::move(name)), text_(decode(bytes, name_)), positions_(text_, name_) {
  Diagnostics issues;
  std::optional<JsonNode> root = parse_json_tree(to_strict_json(text_), positions_, issues);
  if (!issues.empty()) {
    // The parser's advice on limits is meant for pipelines.
    if (issues[0].code == "E011") issues[0].fix = "Check that this is the right file.";
    throw Error(issues[0]);
  }
  root_ = std::move(root).value();
  if (root_.type != JsonNode::Type::Object) {
    throw Error({Severity::Error, "E014", location_of(root_),
                 fmt::format("expected an object, but found {}", describe(root_.type)),
                 "Check that this is the right file."});
  }
}

std::string read_small_file(const std::string& path, size_t limit, std::string_view what,
                            const char* code) {
  return read_small_file(path, limit, [&](const std::string& reason) {
    return Error(code, fmt::format("cannot read {} {}: {}", what, quote(path), reason),
                 "Check the path; a relative one starts at the working folder.");
  });
}

}  // namespace framelane
