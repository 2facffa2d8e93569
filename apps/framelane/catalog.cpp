#include "catalog.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/json_dump.h"
#include "core/log_entry.h"

namespace framelane::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A composite runs wherever its parts are placed.
bool may_run_on(const ModuleSchema& schema, DeviceKind device) {
  return schema.expand || schema.runs_on(device);
}

template <class Values>
std::vector<std::string> names_of(const Values& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const auto value : values) names.emplace_back(to_string(value));
  return names;
}

std::vector<MemoryType> memories_of(const ModuleSchema& schema, const Pin& pin) {
  switch (pin.memory) {
    case PinMemory::Host:
      return {MemoryType::Host};
    case PinMemory::HostPinned:
      return {MemoryType::HostPinned};
    case PinMemory::CudaDevice:
      return {MemoryType::CudaDevice};
    case PinMemory::DmaBuf:
      return {MemoryType::DmaBuf};
    case PinMemory::Any:
      return {MemoryType::Host, MemoryType::HostPinned, MemoryType::CudaDevice, MemoryType::DmaBuf};
    case PinMemory::OfDevice:
      break;
  }
  if (schema.pinned) {
    return {schema.pinned == DeviceKind::Cuda ? MemoryType::CudaDevice : MemoryType::Host};
  }
  std::vector<MemoryType> memories;
  if (may_run_on(schema, DeviceKind::Cpu)) memories.push_back(MemoryType::Host);
  if (may_run_on(schema, DeviceKind::Cuda)) memories.push_back(MemoryType::CudaDevice);
  return memories;
}

Json pins_to_json(const ModuleSchema& schema, const std::vector<Pin>& pins) {
  Json list = Json::array();
  for (const Pin& pin : pins) {
    const bool like_input = pin.kinds.empty() && !schema.pins.inputs.empty();
    Json& json = list.emplace_back();
    json["name"] = pin.name;
    json["required"] = pin.required;
    json["frameTypes"] = kind_names(like_input ? schema.pins.inputs.front() : pin);
    json["memTypes"] = memory_names(schema, pin);
    if (!pin.formats.empty()) json["pixelFormats"] = names_of(pin.formats.values());
    if (!pin.codec.empty()) json["codec"] = pin.codec;
    if (pin.sample_rate > 0) json["sampleRate"] = pin.sample_rate;
    if (pin.channels > 0) json["channels"] = pin.channels;
  }
  return list;
}

/// Values are strings, as ApraPipes gives them.
Json property_to_json(const PropertySpec& spec) {
  const bool has_default = !std::holds_alternative<std::monostate>(spec.default_value);
  Json json;
  json["name"] = spec.name;
  json["type"] = spec.type == PropertyType::Choice ? "enum" : to_string(spec.type);
  json["mutability"] = spec.key_class == KeyClass::Runtime ? "dynamic" : "static";
  json["live"] = spec.key_class == KeyClass::Runtime;
  json["required"] = spec.key_class == KeyClass::Required;
  json["keyClass"] = to_string(spec.key_class);
  json["default"] = has_default ? to_string(spec.default_value) : "";
  if (spec.min) json["min"] = fmt::to_string(*spec.min);
  if (spec.max) json["max"] = fmt::to_string(*spec.max);
  if (!spec.choices.empty()) json["enumValues"] = spec.choices;
  json["description"] = spec.help;
  return json;
}

Json module_to_json(const ModuleSchema& schema, bool whole) {
  Json json;
  json["name"] = schema.name;
  json["category"] = to_string(schema.category);
  json["version"] = schema.version;
  json["description"] = schema.help;
  json["tags"] = schema.tags;
  json["devices"] = device_names(schema);
  if (schema.pinned) json["pinned"] = to_string(*schema.pinned);
  if (!whole) return json;
  json["inputs"] = pins_to_json(schema, schema.pins.inputs);
  json["outputs"] = pins_to_json(schema, schema.pins.outputs);
  Json& properties = json["properties"] = Json::array();
  for (const PropertySpec& spec : schema.properties) properties.push_back(property_to_json(spec));
  return json;
}

}  // namespace

Schemas available_modules(const ModuleQuery& query) {
  Diagnostics problems;
  Schemas schemas = find_modules(Registry::shared(), query, &problems);
  std::set<std::string> messages;
  for (Diagnostic& problem : problems) {
    const auto [text, is_new] = messages.insert(to_string(problem));
    problem.severity = Severity::Warning;  // The other modules are still listed.
    if (is_new) log_entry({problem, *text});
  }
  return schemas;
}

const ModuleSchema* find_schema(std::string_view type) {
  try {
    return Registry::shared().find(type);
  } catch (const Error&) {
    return nullptr;
  }
}

std::vector<std::string> device_names(const ModuleSchema& schema) {
  std::vector<DeviceKind> devices{DeviceKind::Cpu, DeviceKind::Cuda};
  std::erase_if(devices, [&](DeviceKind device) { return !may_run_on(schema, device); });
  return names_of(devices);
}

std::vector<std::string> kind_names(const Pin& pin) { return names_of(pin.kinds.values()); }

std::vector<std::string> memory_names(const ModuleSchema& schema, const Pin& pin) {
  return names_of(memories_of(schema, pin));
}

std::string description_to_json(const ModuleSchema& schema) {
  return dump_json(module_to_json(schema, true));
}

std::string modules_to_json(const Schemas& schemas, bool whole) {
  Json json;
  Json& modules = json["modules"] = Json::array();
  for (const ModuleSchema* schema : schemas) modules.push_back(module_to_json(*schema, whole));
  return dump_json(json);
}

std::string tags_to_json(const std::set<std::string>& tags) {
  Json json;
  json["tags"] = tags;
  return dump_json(json);
}

}  // namespace framelane::cli
