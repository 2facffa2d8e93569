#pragma once

// Finding modules by what they do. These load every family; one that cannot load is left out.

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/registry.h"

namespace framelane {

/// A module must meet every part that is set, so the empty query finds them all.
struct ModuleQuery {
  std::vector<std::string> tags;           ///< It has all of these,
  std::vector<std::string> excluded_tags;  ///< and none of these.
  std::optional<Category> category;
  std::string backend;  ///< `cuda` is short for the tag `backend:cuda`.
};

/// A module's category counts as a tag too, such as `category:source`. The part up to the colon may
/// be left out.
bool has_tag(const ModuleSchema& schema, std::string_view tag);
bool matches(const ModuleSchema& schema, const ModuleQuery& query);

/// Sorted by name. `problems`, if given, gains a warning for each module that could not load.
std::vector<const ModuleSchema*> find_modules(Registry& registry, const ModuleQuery& query = {},
                                              Diagnostics* problems = nullptr);
/// The tags that modules declare.
std::set<std::string> all_tags(Registry& registry);

/// Whether `candidate` can take the place of `module`: it has pins for the same frames, shares a
/// `function:` tag, and has each of the others as a tag or as a property. Its properties may still
/// differ in name, unit and direction.
bool can_stand_in(const ModuleSchema& candidate, const ModuleSchema& module);

}  // namespace framelane
