#include <algorithm>

#include "framelane/graph.h"
#include "graph/syntax.h"
#include "graph/text.h"

namespace framelane {

void Graph::apply_override(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  const auto [id, property] = parse_endpoint(assignment.substr(0, equals));
  if (equals == std::string_view::npos || id.empty() || property.empty()) {
    diagnostics.push_back({Severity::Error,
                           "E025",
                           {.path = "--set"},
                           quote(assignment) + " is not of the form ID.PROPERTY=VALUE",
                           "Write, for example, resize.width=640."});
    return;
  }
  const auto module = std::ranges::find(modules, id, &GraphModule::id);
  if (module == modules.end()) {
    if (has_errors(diagnostics)) return;  // The module may be in the part that was not read.
    std::vector<std::string> ids;
    ids.reserve(modules.size());
    for (const GraphModule& other : modules) ids.push_back(other.id);
    diagnostics.push_back({Severity::Warning,
                           "W025",
                           {.path = "--set"},
                           quote(assignment) + " has no effect: there is no module " + quote(id),
                           suggest(id, ids, "`framelane plan` shows the ids.")});
    return;
  }
  const std::string_view value = assignment.substr(equals + 1);
  if (is_placement(property, value)) {
    set_device(*module, value, {.path = module_path(id) + ".device"}, diagnostics);
    return;
  }
  GraphProperty given{property, std::string(value), {.path = property_path(id, property)}};
  std::erase_if(module->properties,
                [&](const GraphProperty& old) { return old.name == given.name; });
  module->properties.push_back(std::move(given));
}

}  // namespace framelane
