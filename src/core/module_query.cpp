#include "framelane/module_query.h"

#include <algorithm>

namespace framelane {
namespace {

constexpr std::string_view kCategoryPrefix = "category:";
constexpr std::string_view kFunctionPrefix = "function:";

bool carry_the_same(const std::vector<Pin>& a, const std::vector<Pin>& b) {
  return std::ranges::equal(a, b, [](const Pin& one, const Pin& other) {
    return one.kinds.empty() || other.kinds.empty() || one.kinds.contains_all(other.kinds);
  });
}

}  // namespace

bool has_tag(const ModuleSchema& schema, std::string_view tag) {
  const auto is_meant = [tag](std::string_view own) {
    return own == tag || own.substr(own.find(':') + 1) == tag;
  };
  return std::ranges::any_of(schema.tags, is_meant) ||
         is_meant(std::string(kCategoryPrefix).append(to_string(schema.category)));
}

bool matches(const ModuleSchema& schema, const ModuleQuery& query) {
  const auto has = [&](const std::string& tag) { return has_tag(schema, tag); };
  return std::ranges::all_of(query.tags, has) && std::ranges::none_of(query.excluded_tags, has) &&
         query.category.value_or(schema.category) == schema.category &&
         (query.backend.empty() || has("backend:" + query.backend));
}

std::vector<const ModuleSchema*> find_modules(Registry& registry, const ModuleQuery& query,
                                              Diagnostics* problems) {
  std::vector<const ModuleSchema*> found;
  for (const std::string& name : registry.names()) {
    try {
      const ModuleSchema* schema = registry.find(name);
      if (schema != nullptr && matches(*schema, query)) found.push_back(schema);
    } catch (const Error& error) {
      if (problems) problems->emplace_back(error.diagnostic()).severity = Severity::Warning;
    }
  }
  return found;
}

std::set<std::string> all_tags(Registry& registry) {
  std::set<std::string> tags;
  for (const ModuleSchema* schema : find_modules(registry)) {
    tags.insert(schema->tags.begin(), schema->tags.end());
  }
  return tags;
}

bool can_stand_in(const ModuleSchema& candidate, const ModuleSchema& module) {
  bool shares_function = false;
  for (const std::string& tag : module.tags) {
    if (!tag.starts_with(kFunctionPrefix)) continue;
    if (has_tag(candidate, tag)) {
      shares_function = true;
    } else if (candidate.property(tag.substr(kFunctionPrefix.size())) == nullptr) {
      return false;
    }
  }
  return shares_function && carry_the_same(candidate.pins.inputs, module.pins.inputs) &&
         carry_the_same(candidate.pins.outputs, module.pins.outputs);
}

}  // namespace framelane
