#pragma once

// The parts of the resolve pass.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/draft.h"

namespace framelane::planner {

/// A module of the graph, checked as far as its mistakes allow.
struct Resolved {
  Node node;  ///< Has no schema if the type is unknown.
  /// False if the pins may be others once the module's own mistakes are mended.
  bool pins_are_final = false;
};

/// Checks one module's type and properties.
Resolved resolve_module(const GraphModule& module, std::shared_ptr<Element> element,
                        Registry& registry, bool strict, Diagnostics& issues);

/// For each module, the modules that feed it.
using Producers = std::vector<std::vector<size_t>>;

/// Producers first, and otherwise as declared. Leaves out what is in or after a cycle.
std::vector<size_t> topological_order(const Producers& producers);

/// Checks the connections and sets the nodes' inputs. Connections with a bad pin are among the
/// result, so that a cycle through them is still found.
Producers wire(const Graph& graph, std::vector<Resolved>& modules, Diagnostics& issues);

/// suggest(), until there are so many issues that searching for each would be slow.
std::string advise(const Diagnostics& issues, std::string_view name,
                   std::span<const std::string> candidates, std::string otherwise);

}  // namespace framelane::planner
