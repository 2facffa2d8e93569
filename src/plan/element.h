#pragma once

// A module as the user wrote it, which is what a manifest calls a stage.

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "framelane/derivation.h"
#include "framelane/plan.h"

namespace framelane::planner {

/// Shared by a module and all the parts that it expands to.
struct Element {
  std::string id;
  std::string type;
  std::string stage_id;
  std::string manifest_file;
  /// What the manifest gives and no module has taken yet, by `PROPERTY` or `PART.PROPERTY`.
  std::map<std::string, GraphProperty> manifest_values;
};

/// Where a node stands in its element.
struct Membership {
  std::shared_ptr<Element> element;     ///< Null for an inserted node.
  std::string prefix;                   ///< `PART.` for each composite around it.
  std::set<std::string> from_manifest;  ///< The properties that the manifest gave.
};

/// Whether this is one of the properties that every module has: `stage-id` and `manifest`.
bool is_element_property(std::string_view name);

/// An element for each of the graph's modules, with the values of the manifests that they name.
std::vector<std::shared_ptr<Element>> read_elements(const Graph& graph, Diagnostics& issues);

/// Adds the manifest's values for this node to `given`, where a property that is already there
/// stays, with a warning if it differs. Throws Error for a bad value.
void take_manifest_values(const ModuleSchema& schema, Membership& member, Properties& given,
                          Diagnostics& issues);
/// Warns of the manifest's values that nothing took.
void report_unused_values(const Element& element, Diagnostics& issues);

/// Notes in `contract` whose it is, for make_manifest.
void sign(Contract& contract, const Membership& member);
/// The id that the user wrote: that of the composite if `module` is a part, and else its own.
const std::string& element_id(const PlanModule& module);

}  // namespace framelane::planner
