#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "graph/syntax.h"
#include "graph/text.h"
#include "plan/resolve.h"

namespace framelane::planner {
namespace {

/// A graph made in code has no locations.
Location with_path(Location location, std::string path) {
  if (location.path.empty()) location.path = std::move(path);
  return location;
}

const ModuleSchema* find_schema(const std::string& type, const Location& location,
                                Registry& registry, Diagnostics& issues) {
  if (type.empty() && has_errors(issues)) return nullptr;  // The parser has reported it.
  try {
    if (const ModuleSchema* schema = registry.find(type)) return schema;
    issues.push_back(
        {Severity::Error, "E100", location, "unknown module type " + quote(type),
         advise(issues, type, registry.names(), "`framelane list-modules` shows the types.")});
  } catch (const Error& error) {
    issues.push_back(located(error, location));
  }
  return nullptr;
}

void report_unknown(const ModuleSchema& schema, const std::string& name, const Location& location,
                    bool strict, Diagnostics& issues) {
  std::vector<std::string> names;
  names.reserve(schema.properties.size());
  for (const PropertySpec& spec : schema.properties) names.push_back(spec.name);
  issues.push_back(
      {strict ? Severity::Error : Severity::Warning, strict ? "E200" : "W200", location,
       fmt::format("{} has no property {}", schema.name, quote(name)),
       advise(issues, name, names,
              fmt::format("`framelane describe {}` shows its properties.", schema.name))});
}

/// As in ApraPipes, an array stands for its first element where one value is wanted. Text takes
/// numbers as a list, such as a colour.
Value without_array(const PropertySpec& spec, const Value& value, const Location& location,
                    bool strict, Diagnostics& issues) {
  const auto* numbers = std::get_if<std::vector<double>>(&value);
  if (numbers == nullptr || spec.type == PropertyType::Numbers ||
      spec.type == PropertyType::String) {
    return value;
  }
  Value first = numbers->empty() ? Value() : numbers->front();
  Diagnostic& issue = issues.emplace_back(array_for_one_value(spec.name, first, location));
  if (strict) {
    issue.severity = Severity::Error;
    issue.code = "E201";
  }
  return first;
}

/// The given properties in their own types, or nothing if one is bad or missing.
std::optional<Properties> check_properties(const GraphModule& module, Node& node, bool strict,
                                           Diagnostics& issues) {
  Properties given;
  std::set<std::string_view> mentioned;
  bool valid = true;
  for (const GraphProperty& property : module.properties) {
    const Location location = with_path(property.location, property_path(module.id, property.name));
    const PropertySpec* spec = node.schema().property(property.name);
    if (spec == nullptr) {
      if (is_element_property(property.name)) continue;
      report_unknown(node.schema(), property.name, location, strict, issues);
    } else if (const Value value = without_array(*spec, property.value, location, strict, issues);
               !std::holds_alternative<std::monostate>(value)) {
      mentioned.insert(spec->name);
      try {
        given.set(spec->name, spec->coerce(value));
      } catch (const Error& error) {
        issues.push_back(located(error, location));
        valid = false;
      }
    }
  }
  try {
    take_manifest_values(node.schema(), node.member, given, issues);
  } catch (const Error& error) {
    issues.push_back(error.diagnostic());
    return std::nullopt;
  }
  for (const PropertySpec& spec : node.schema().properties) {
    if (spec.key_class != KeyClass::Required || mentioned.contains(spec.name) ||
        given.has(spec.name))
      continue;
    Location location = node.location;
    location.path = property_path(module.id, spec.name);
    issues.push_back({Severity::Error, "E205", location,
                      fmt::format("{} needs the property '{}'", module.type, spec.name),
                      fmt::format("Set '{}'. {}", spec.name, spec.help)});
    valid = false;
  }
  return valid ? std::optional(std::move(given)) : std::nullopt;
}

}  // namespace

std::string advise(const Diagnostics& issues, std::string_view name,
                   std::span<const std::string> candidates, std::string otherwise) {
  constexpr size_t kMostAdvisedIssues = 200;
  if (issues.size() > kMostAdvisedIssues) return otherwise;
  return suggest(name, candidates, std::move(otherwise));
}

Resolved resolve_module(const GraphModule& module, std::shared_ptr<Element> element,
                        Registry& registry, bool strict, Diagnostics& issues) {
  Resolved resolved;
  Node& node = resolved.node;
  node.module.id = module.id;
  node.location = with_path(module.location, module_path(module.id));
  node.pinned = module.device;
  node.member.element = std::move(element);
  node.module.schema = find_schema(module.type, node.location, registry, issues);
  if (node.module.schema == nullptr) return resolved;

  if (!node.pinned) node.pinned = node.schema().pinned;
  node.pins = node.schema().pins;
  node.inputs.resize(node.pins.inputs.size());
  resolved.pins_are_final = !node.schema().configure;
  if (const auto given = check_properties(module, node, strict, issues)) {
    try {
      node.module.properties = node.schema().complete(*given);
      for (const auto& [name, value] : given->values()) node.given.names.insert(name);
      configure(node);
      resolved.pins_are_final = true;
    } catch (const Error& error) {
      issues.push_back(located(error, node.location));
    }
  }
  return resolved;
}

}  // namespace framelane::planner
