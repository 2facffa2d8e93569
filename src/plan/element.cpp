#include "plan/element.h"

#include <fmt/core.h>

#include <utility>

#include "framelane/manifest.h"
#include "graph/json_document.h"

namespace framelane::planner {
namespace {

using Type = JsonNode::Type;
using Elements = std::vector<std::shared_ptr<Element>>;

Error malformed(const JsonDocument& manifest, const JsonNode& node, const std::string& why) {
  return Error({Severity::Error, "E580", manifest.location_of(node), "the manifest " + why,
                "`framelane plan PIPELINE --manifest` prints one to start from."});
}

/// Null if it is absent.
const JsonNode* member_of(const JsonDocument& manifest, const JsonNode& object, const char* key,
                          Type type) {
  const JsonNode* member = object.find(key);
  if (member == nullptr || member->type == type) return member;
  throw malformed(
      manifest, *member,
      fmt::format("has {} for '{}'; expected {}", describe(member->type), key, describe(type)));
}

const std::vector<JsonNode>& stages_of(const JsonDocument& manifest) {
  const JsonNode& root = manifest.root();
  const JsonNode* version = member_of(manifest, root, "manifest_version", Type::Number);
  if (version == nullptr) throw malformed(manifest, root, "has no 'manifest_version'");
  if (to_string(version->scalar) != std::to_string(Manifest::kVersion)) {
    throw malformed(manifest, *version,
                    fmt::format("is of version {}; this Framelane reads version {}",
                                to_string(version->scalar), Manifest::kVersion));
  }
  const JsonNode* stages = member_of(manifest, root, "stages", Type::Array);
  if (stages == nullptr) throw malformed(manifest, root, "has no 'stages'");
  return stages->children;
}

Value value_of(const JsonDocument& manifest, const JsonNode& node) {
  if (node.type != Type::Array && node.type != Type::Object) return node.scalar;
  std::vector<double> numbers;
  for (const JsonNode& item : node.children) {
    if (item.type != Type::Number) break;
    const auto* whole = std::get_if<int64_t>(&item.scalar);
    numbers.push_back(whole != nullptr ? static_cast<double>(*whole)
                                       : std::get<double>(item.scalar));
  }
  if (node.type == Type::Array && numbers.size() == node.children.size()) return numbers;
  throw malformed(
      manifest, node,
      fmt::format("gives {} no text, number, boolean or list of numbers", quote(node.key)));
}

/// A stage id outlasts a change of name, so it comes first.
Element* owner_of(const JsonDocument& manifest, const JsonNode& stage, const Elements& elements) {
  const JsonNode* stage_id = member_of(manifest, stage, "logical_stage_id", Type::String);
  const JsonNode* name = member_of(manifest, stage, "element_name", Type::String);
  if (stage_id == nullptr && name == nullptr) {
    throw malformed(manifest, stage, "has a stage with no 'element_name' or 'logical_stage_id'");
  }
  for (const auto& [node, key] : {std::pair{stage_id, &Element::stage_id}, {name, &Element::id}}) {
    if (node == nullptr) continue;
    for (const auto& element : elements) {
      if ((*element).*key == node->text()) return element.get();
    }
  }
  return nullptr;
}

void read_manifest(const std::string& file, const Elements& elements, Diagnostics& issues) {
  const JsonDocument manifest(read_small_file(file, kMaxPipelineBytes, "the manifest", "E580"),
                              file);
  std::set<const Element*> served;
  for (const JsonNode& stage : stages_of(manifest)) {
    Element* element = owner_of(manifest, stage, elements);
    const JsonNode* values = member_of(manifest, stage, "values", Type::Object);
    if (values == nullptr || values->children.empty()) continue;
    if (element == nullptr) {
      issues.push_back({Severity::Warning, "W580", manifest.location_of(stage),
                        "this stage of the manifest has no effect: no module has its name or id",
                        "Give the module that `id` or `stage-id`."});
      continue;
    }
    if (element->manifest_file != file) continue;
    if (!served.insert(element).second) {
      throw malformed(manifest, stage, "has a second stage for " + quote(element->id));
    }
    for (const JsonNode& value : values->children) {
      if (value.type == Type::Null) continue;
      element->manifest_values[value.key] = {value.key, value_of(manifest, value),
                                             manifest.location_of(value)};
    }
  }
}

}  // namespace

bool is_element_property(std::string_view name) {
  return name == "stage-id" || name == "stage_id" || name == "manifest";
}

Elements read_elements(const Graph& graph, Diagnostics& issues) {
  Elements elements;
  std::set<std::string> files;
  std::map<std::string, std::string> stage_owners;
  for (const GraphModule& module : graph.modules) {
    Element element{.id = module.id, .type = module.type};
    for (const GraphProperty& property : module.properties) {
      if (!is_element_property(property.name)) continue;
      (property.name == "manifest" ? element.manifest_file : element.stage_id) =
          to_string(property.value);
    }
    if (element.stage_id.empty()) element.stage_id = module.id;
    const auto [owner, is_new] = stage_owners.emplace(element.stage_id, module.id);
    if (!is_new && owner->second != module.id) {
      issues.push_back({Severity::Error, "E013", module.location,
                        fmt::format("the stage id {} is also that of {}", quote(element.stage_id),
                                    quote(owner->second)),
                        "Give each module its own."});
    }
    if (!element.manifest_file.empty()) files.insert(element.manifest_file);
    elements.push_back(std::make_shared<Element>(std::move(element)));
  }
  for (const std::string& file : files) {
    try {
      read_manifest(file, elements, issues);
    } catch (const Error& error) {
      issues.push_back(error.diagnostic());
    }
  }
  return elements;
}

void take_manifest_values(const ModuleSchema& schema, Membership& member, Properties& given,
                          Diagnostics& issues) {
  for (const PropertySpec& spec : schema.properties) {
    const auto entry = member.element->manifest_values.extract(member.prefix + spec.name);
    if (entry.empty()) continue;
    const GraphProperty& offered = entry.mapped();
    Value value;
    try {
      value = spec.coerce(offered.value);
    } catch (const Error& error) {
      Diagnostic diagnostic = error.diagnostic();
      diagnostic.location = offered.location;
      throw Error(std::move(diagnostic));
    }
    const auto own = given.values().find(spec.name);
    if (own == given.values().end()) {
      given.set(spec.name, std::move(value));
      member.from_manifest.insert(spec.name);
    } else if (spec.coerce(own->second) != value) {
      issues.push_back({Severity::Warning, "W581", offered.location,
                        fmt::format("'{}' of {} is {} by its property, which overrules {} from "
                                    "the manifest",
                                    offered.name, quote(member.element->id),
                                    quote(to_string(own->second)), quote(to_string(value))),
                        "Remove one of them, or make the two agree."});
    }
  }
}

void report_unused_values(const Element& element, Diagnostics& issues) {
  for (const auto& [name, value] : element.manifest_values) {
    issues.push_back({Severity::Warning, "W580", value.location,
                      fmt::format("{} in the manifest has no effect: {} has no such value",
                                  quote(name), quote(element.id)),
                      "`framelane plan PIPELINE --manifest` shows the names."});
  }
}

}  // namespace framelane::planner
