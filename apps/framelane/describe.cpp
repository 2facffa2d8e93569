#include <fmt/format.h>

#include "catalog.h"
#include "commands.h"
#include "framelane/log.h"
#include "framelane/registry.h"
#include "output.h"

namespace framelane::cli {
namespace {

std::string pins_to_text(std::string_view heading, const ModuleSchema& schema,
                         const std::vector<Pin>& pins) {
  std::string text = pins.empty() ? "" : fmt::format("\n{}:\n", heading);
  for (const Pin& pin : pins) {
    const std::string kinds = fmt::to_string(fmt::join(kind_names(pin), ", "));
    text += fmt::format("  {}{}: {}", pin.name, pin.required ? "" : " (optional)",
                        kinds.empty() ? "as the input" : kinds);
    if (!pin.formats.empty()) text += fmt::format(" ({})", to_string(pin.formats, ", "));
    text += fmt::format("; in {}\n", fmt::join(memory_names(schema, pin), " or "));
  }
  return text;
}

std::string property_to_text(const PropertySpec& spec) {
  std::string values(to_string(spec.type));
  if (!spec.choices.empty()) values = fmt::to_string(fmt::join(spec.choices, "|"));
  if (spec.min) values += fmt::format(" from {}", *spec.min);
  if (spec.max) values += fmt::format(" to {}", *spec.max);
  if (spec.key_class == KeyClass::Runtime) {
    values += ", live";
  } else if (spec.key_class != KeyClass::Defaultable) {
    values += fmt::format(", {}", to_string(spec.key_class));
  }
  if (!std::holds_alternative<std::monostate>(spec.default_value)) {
    const std::string value = to_string(spec.default_value);
    values += ", default " + (value.empty() ? "empty" : value);
  }
  return fmt::format("  {} ({})\n      {}\n", spec.name, values, spec.help);
}

std::string description_to_text(const ModuleSchema& schema) {
  std::string text =
      fmt::format("{} {} ({})\n  {}\n  Devices: {}{}\n  Tags: {}\n", schema.name, schema.version,
                  to_string(schema.category), schema.help, fmt::join(device_names(schema), ", "),
                  schema.pinned ? fmt::format("; pinned to {}", to_string(*schema.pinned)) : "",
                  fmt::join(schema.tags, " "));
  text += pins_to_text("Inputs", schema, schema.pins.inputs);
  text += pins_to_text("Outputs", schema, schema.pins.outputs);
  if (!schema.properties.empty()) text += "\nProperties:\n";
  for (const PropertySpec& spec : schema.properties) text += property_to_text(spec);
  return text;
}

void print_all(bool json) {
  const Schemas schemas = available_modules();
  if (json) return print_line(modules_to_json(schemas, true));
  for (const ModuleSchema* schema : schemas) print_line(description_to_text(*schema) + '\n');
}

Diagnostic unknown_type(const std::string& type) {
  const std::string nearest = nearest_name(type, Registry::shared().names());
  return {.code = "E100",
          .message = fmt::format("there is no module type '{}'", type),
          .fix = nearest.empty() ? "See framelane list-modules."
                                 : fmt::format("Did you mean '{}'?", nearest)};
}

}  // namespace

ExitStatus describe(const DescribeArguments& arguments) {
  if (arguments.all) {
    print_all(arguments.json);
    return ExitStatus::Done;
  }
  if (arguments.type.empty()) throw UsageError("describe needs a module type, or --all");
  const ModuleSchema* schema = Registry::shared().find(arguments.type);
  if (schema == nullptr) {
    log(unknown_type(arguments.type));
    return ExitStatus::InvalidPipeline;
  }
  print_line(arguments.json ? description_to_json(*schema) : description_to_text(*schema));
  return ExitStatus::Done;
}

}  // namespace framelane::cli
