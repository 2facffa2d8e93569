// Module types, and graphs of them.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.h"
#include "conversions.h"
#include "framelane/graph.h"

namespace framelane::python {
namespace {

nb::tuple describe_property(const PropertySpec& spec) {
  const bool has_default = !std::holds_alternative<std::monostate>(spec.default_value);
  std::vector<std::string> choices = spec.choices;
  for (const auto& [alias, choice] : spec.choice_aliases) choices.push_back(alias);
  return nb::make_tuple(
      spec.name, to_python(to_string(spec.type)), to_python(to_string(spec.key_class)),
      to_python(has_default ? to_string(spec.default_value) : ""), choices, to_python(spec.help));
}

/// The fields of `framelane._schemas.Schema`; None for a type that is unknown or cannot load.
nb::object describe_module(const Modules& modules, nb::handle type) {
  const std::string name = to_text(type);
  const ModuleSchema* schema = nullptr;
  try {
    const ReleasedGil unlocked;
    schema = modules.registry().find(name);
  } catch (const Error&) {
    return nb::none();  // Planning reports it.
  }
  if (schema == nullptr) return nb::none();
  const Pins& pins = schema->pins;
  nb::list properties;
  for (const PropertySpec& spec : schema->properties) properties.append(describe_property(spec));
  nb::list gives;
  if (!pins.outputs.empty()) {
    for (const FrameKind kind : pins.outputs[0].kinds.values()) {
      gives.append(to_python(to_string(kind)));
    }
  }
  return nb::make_tuple(to_python(schema->help), properties, !pins.inputs.empty(),
                        !pins.outputs.empty() && schema->category != Category::Sink, gives,
                        schema->role == Role::Converter);
}

Graph load(nb::handle argument) {
  const std::string text = to_text(argument);
  const ReleasedGil unlocked;
  return load_pipeline(text);
}

nb::list modules_of(const Graph& graph) {
  nb::list modules;
  for (const GraphModule& module : graph.modules) {
    modules.append(nb::make_tuple(to_python(module.id), to_python(module.type)));
  }
  return modules;
}

nb::list connections_of(const Graph& graph) {
  nb::list connections;
  for (const GraphConnection& connection : graph.connections) {
    connections.append(nb::make_tuple(to_python(connection.from), to_python(connection.to)));
  }
  return connections;
}

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<Modules>(module, "Modules")
      .def(nb::init<>())
      .def(
          "names", [](const Modules& modules) { return modules.registry().names(); }, WithoutGil())
      .def("describe", describe_module);

  nb::class_<Graph>(module, "Graph")
      .def(nb::init<>())
      .def_static("load", load)
      .def_static("from_json",
                  [](nb::handle text) { return parse_json_pipeline(to_text(text), ""); })
      .def("copy", [](const Graph& graph) { return graph; })
      .def_prop_ro("modules", modules_of)
      .def_prop_ro("connections", connections_of)
      .def("add",
           [](Graph& graph, nb::handle id, nb::handle type) {
             graph.modules.push_back({.id = to_text(id), .type = to_text(type)});
           })
      .def(
          "connect",
          [](Graph& graph, nb::handle from, nb::handle from_pin, nb::handle to, nb::handle to_pin) {
            graph.connections.push_back(
                {to_text(from), to_text(from_pin), to_text(to), to_text(to_pin)});
          })
      .def("override",
           [](Graph& graph, nb::handle assignment) { graph.apply_override(to_text(assignment)); });
}

}  // namespace framelane::python
