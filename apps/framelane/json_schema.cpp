// The JSON Schema of pipeline files. It is draft 7, the newest that every editor reads in full.

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "catalog.h"
#include "commands.h"
#include "core/json_dump.h"
#include "core/value_json.h"
#include "output.h"

namespace framelane::cli {
namespace {

using Json = nlohmann::ordered_json;

/// The part that is the same whatever modules are installed.
constexpr const char* kFrame = R"json({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "Framelane pipeline",
  "type": "object",
  "required": ["modules"],
  "properties": {
    "$schema": {"type": "string", "description": "Where an editor finds this schema."},
    "format": {"const": 1, "description": "The version of the file format."},
    "pipeline": {
      "type": "object",
      "properties": {"name": {"type": "string"}, "version": {}, "description": {"type": "string"}}
    },
    "settings": {
      "type": "object",
      "properties": {
        "queue_size": {"$ref": "#/definitions/queue_size"},
        "queueSize": {"$ref": "#/definitions/queue_size"},
        "on_error": {"$ref": "#/definitions/on_error"},
        "onError": {"$ref": "#/definitions/on_error"},
        "auto_start": {"$ref": "#/definitions/auto_start"},
        "autoStart": {"$ref": "#/definitions/auto_start"},
        "comment": {},
        "description": {}
      },
      "patternProperties": {"^[#_]": {}}
    },
    "modules": {
      "description": "The modules, by id.",
      "type": "object",
      "minProperties": 1,
      "patternProperties": {"^#": {}},
      "additionalProperties": {"$ref": "#/definitions/module"}
    },
    "connections": {"type": "array", "items": {"$ref": "#/definitions/connection"}}
  },
  "definitions": {
    "queue_size": {
      "type": "integer",
      "minimum": 1,
      "maximum": 1000000,
      "description": "The most frames in a queue."
    },
    "auto_start": {"type": "boolean", "description": "Has no effect."},
    "on_error": {
      "enum": ["skip_frame", "restart_module", "stop_pipeline"],
      "description": "What a frame's failure does to the run."
    },
    "connection": {
      "type": "object",
      "required": ["from", "to"],
      "properties": {
        "from": {"type": "string", "minLength": 1, "description": "ID, or ID.PIN for an output."},
        "to": {"type": "string", "minLength": 1, "description": "ID, or ID.PIN for an input."},
        "sieve": {
          "type": "boolean",
          "default": true,
          "description": "If false, the producer's input frames are forwarded too."
        }
      }
    },
    "module": {
      "type": "object",
      "required": ["type"],
      "properties": {
        "type": {},
        "device": {
          "enum": ["auto", "cpu", "cuda"],
          "default": "auto",
          "description": "Pins the module to a device."
        },
        "props": {"type": "object", "description": "The module's properties."},
        "comment": {},
        "description": {}
      },
      "patternProperties": {"^[#_]": {}}
    }
  }
})json";

/// JSON Schema's patterns have no flag for this.
std::string in_any_case(std::string_view word) {
  constexpr std::string_view kSpecial = R"(\^$.|?*+()[]{})";
  std::string pattern;
  for (const unsigned char letter : word) {
    if (std::isalpha(letter) != 0) {
      pattern += fmt::format("[{:c}{:c}]", std::tolower(letter), std::toupper(letter));
    } else {
      if (kSpecial.find(static_cast<char>(letter)) != std::string_view::npos) pattern += '\\';
      pattern += static_cast<char>(letter);
    }
  }
  return pattern;
}

/// Editors offer the first branch. The others accept the remaining spellings.
Json choice_branches(const PropertySpec& spec) {
  std::vector<std::string> spellings = spec.choices;
  for (const auto& [alias, choice] : spec.choice_aliases) spellings.push_back(alias);
  std::vector<std::string> patterns;
  Json unquoted = Json::array();
  for (const std::string& spelling : spellings) {
    patterns.push_back(in_any_case(spelling));
    const Json value = Json::parse(spelling, nullptr, false);
    if (value.is_number() || value.is_boolean()) unquoted.push_back(value);
  }
  Json branches = Json::array();
  branches.emplace_back()["enum"] = spec.choices;
  branches.push_back(
      {{"type", "string"}, {"pattern", fmt::format("^({})$", fmt::join(patterns, "|"))}});
  if (!unquoted.empty()) branches.emplace_back()["enum"] = unquoted;
  return branches;
}

Json limit_to_json(double limit) {
  constexpr double kLargestExact = 9e15;
  const bool is_whole = limit == std::floor(limit) && std::abs(limit) < kLargestExact;
  return is_whole ? Json(static_cast<int64_t>(limit)) : Json(limit);
}

Json with_limits(Json schema, const PropertySpec& spec) {
  if (spec.min) schema["minimum"] = limit_to_json(*spec.min);
  if (spec.max) schema["maximum"] = limit_to_json(*spec.max);
  return schema;
}

Json values_of(const PropertySpec& spec) {
  switch (spec.type) {
    case PropertyType::Bool:
      return {{"type", "boolean"}};
    case PropertyType::Int:
      return with_limits({{"type", "integer"}}, spec);
    case PropertyType::Float:
      return with_limits({{"type", "number"}}, spec);
    case PropertyType::Choice:
      return {{"anyOf", choice_branches(spec)}};
    case PropertyType::Numbers:
      return with_limits({{"type", {"array", "number", "string"}},
                          {"items", with_limits({{"type", "number"}}, spec)},
                          {"pattern", R"(^[-+0-9.eE,; \[\]]*$)"}},
                         spec);
    case PropertyType::String:
      break;
  }
  return {{"type", "string"}};
}

Json properties_schema(const ModuleSchema& module, bool strict) {
  Json schema = {{"type", "object"}, {"properties", Json::object()}};
  for (const PropertySpec& spec : module.properties) {
    Json& property = schema["properties"][spec.name] = values_of(spec);
    property["description"] = spec.help + (spec.key_class == KeyClass::Runtime ? " Live." : "");
    if (!std::holds_alternative<std::monostate>(spec.default_value)) {
      property["default"] = value_to_json<Json>(spec.default_value);
    }
    if (spec.key_class == KeyClass::Required) schema["required"].push_back(spec.name);
  }
  if (strict) {
    schema["patternProperties"]["^(#|(stage[-_]id|manifest)$)"] = Json::object();
    schema["additionalProperties"] = false;
  }
  return schema;
}

/// What holds for a module once its type is known.
Json rule_for(const ModuleSchema& module, bool strict) {
  Json rule;
  rule["if"]["properties"]["type"]["const"] = module.name;
  rule["if"]["required"].push_back("type");
  Json& then = rule["then"];
  then["properties"]["type"]["description"] = module.help;
  const Json& properties = then["properties"]["props"] = properties_schema(module, strict);
  if (properties.contains("required")) then["required"].push_back("props");
  return rule;
}

}  // namespace

ExitStatus print_schema(const SchemaArguments& arguments) {
  Json schema = Json::parse(kFrame);
  Json& module = schema["definitions"]["module"];
  module["properties"]["type"]["enum"] = Registry::shared().names();
  if (arguments.strict) {
    module["additionalProperties"] = false;
    schema["properties"]["settings"]["additionalProperties"] = false;
  }
  for (const ModuleSchema* type : available_modules()) {
    module["allOf"].push_back(rule_for(*type, arguments.strict));
  }
  print_line(dump_json(schema));
  return ExitStatus::Done;
}

}  // namespace framelane::cli
