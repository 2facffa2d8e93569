#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "graph/text.h"
#include "plan/resolve.h"

namespace framelane::planner {
namespace {

/// A connection between two modules that exist.
struct Link {
  const GraphConnection* connection;
  Port from;
  size_t to;

  /// Named pins are served first, then free ones by the producer's place among the modules.
  auto rank() const { return std::tuple(to, connection->to_pin.empty(), from); }
};

std::optional<int> find_pin(const std::vector<Pin>& pins, const std::string& name) {
  const auto pin = std::ranges::find(pins, name, &Pin::name);
  return pin == pins.end() ? std::nullopt : std::optional<int>(pin - pins.begin());
}

class Wiring {
 public:
  Wiring(std::vector<Resolved>& modules, Diagnostics& issues)
      : modules_(modules), issues_(issues), has_bad_input_(modules.size()) {
    for (const Resolved& module : modules) add_id(module.node);
  }

  Producers connect(const std::vector<GraphConnection>& connections) {
    std::vector<Link> links;
    Producers producers(modules_.size());
    for (const GraphConnection& connection : connections) {
      const auto from = find_module(connection.from, "E300", connection);
      const auto to = find_module(connection.to, "E301", connection);
      if (from && to) {
        links.push_back({&connection, {*from, output_pin(*from, connection)}, *to});
        producers[*to].push_back(*from);
      } else if (to) {
        has_bad_input_[*to] = true;
      }
    }
    std::ranges::stable_sort(links, {}, &Link::rank);
    for (const Link& link : links) attach(link);
    report_loose_inputs();
    // After an error, an unused output is most likely that error again.
    if (!has_errors(issues_)) report_unused_outputs(links);
    return producers;
  }

 private:
  void add_id(const Node& node) {
    if (!index_.emplace(node.module.id, ids_.size()).second) {
      report("E013", node.location, "the id " + quote(node.module.id) + " is repeated",
             "Give each module its own id.");
      has_bad_input_[ids_.size()] = true;
    }
    ids_.push_back(node.module.id);
  }

  std::optional<size_t> find_module(const std::string& id, const char* code,
                                    const GraphConnection& connection) {
    if (const auto entry = index_.find(id); entry != index_.end()) return entry->second;
    report(code, connection.location, "there is no module " + quote(id),
           advise(issues_, id, ids_, "Declare it, or correct the id."));
    return std::nullopt;
  }

  int output_pin(size_t from, const GraphConnection& connection) {
    const std::vector<Pin>& pins = modules_[from].node.pins.outputs;
    if (pins.size() == 1 || (!pins.empty() && connection.from_pin.empty())) return 0;
    const auto pin = find_pin(pins, connection.from_pin);
    if (!pin) report_pin(from, "E302", "output", pins, connection.from_pin, connection);
    return pin.value_or(0);
  }

  void attach(const Link& link) {
    const GraphConnection& connection = *link.connection;
    Node& node = modules_[link.to].node;
    auto pin = find_pin(node.pins.inputs, connection.to_pin);
    if (connection.to_pin.empty() && !node.inputs.empty()) {
      const auto free = std::ranges::find(node.inputs, std::optional<Port>());
      pin = free == node.inputs.end() ? 0 : free - node.inputs.begin();
    }
    if (!pin) {
      report_pin(link.to, "E303", "input", node.pins.inputs, connection.to_pin, connection);
      has_bad_input_[link.to] = true;
    } else if (!node.inputs[*pin]) {
      node.inputs[*pin] = link.from;
    } else if (modules_[link.to].pins_are_final || node.inputs.size() == 1) {
      report("E305", connection.location,
             fmt::format("{} cannot feed {}: its input '{}' is already fed by {}",
                         quote(connection.from), quote(connection.to), node.pins.inputs[*pin].name,
                         quote(ids_[node.inputs[*pin]->node])),
             "An input takes one connection. Remove one, or give each its own module.");
    }
  }

  void report_pin(size_t index, const char* code, const char* side, const std::vector<Pin>& pins,
                  const std::string& name, const GraphConnection& connection) {
    const ModuleSchema* schema = modules_[index].node.module.schema;
    if (schema == nullptr || (!modules_[index].pins_are_final && !pins.empty())) return;
    const std::string lack =
        fmt::format("{} ({}) has no {}", quote(ids_[index]), schema->name, side);
    if (pins.empty()) {
      report(code, connection.location, lack, "Remove the connection, or turn it round.");
      return;
    }
    std::vector<std::string> names;
    std::string list;
    for (const Pin& pin : pins) {
      names.push_back(pin.name);
      list += (list.empty() ? "" : ", ") + pin.name;
    }
    report(code, connection.location, lack + " " + quote(name),
           advise(issues_, name, names, "Use one of: " + list + "."));
  }

  void report_loose_inputs() {
    for (size_t index = 0; index < modules_.size(); ++index) {
      const Node& node = modules_[index].node;
      if (has_bad_input_[index]) continue;
      for (size_t pin = 0; pin < node.inputs.size(); ++pin) {
        if (node.inputs[pin] || !node.pins.inputs[pin].required) continue;
        report("E307", node.location,
               fmt::format("nothing is connected to the input '{}' of {}",
                           node.pins.inputs[pin].name, quote(ids_[index])),
               "Connect a module to it, or remove " + quote(ids_[index]) + ".");
      }
    }
  }

  void report_unused_outputs(const std::vector<Link>& links) {
    std::set<Port> used;
    for (const Link& link : links) used.insert(link.from);
    for (size_t index = 0; index < modules_.size(); ++index) {
      const Node& node = modules_[index].node;
      for (size_t pin = 0; pin < node.pins.outputs.size(); ++pin) {
        const Pin& output = node.pins.outputs[pin];
        if (!output.required || used.contains({index, static_cast<int>(pin)})) continue;
        issues_.push_back(
            {Severity::Warning, "W300", node.location,
             fmt::format("the output '{}' of {} is not connected; its frames are lost", output.name,
                         quote(ids_[index])),
             "Connect it to a sink."});
      }
    }
  }

  void report(const char* code, const Location& location, std::string message, std::string fix) {
    issues_.push_back({Severity::Error, code, location, std::move(message), std::move(fix)});
  }

  std::vector<Resolved>& modules_;
  Diagnostics& issues_;
  std::vector<bool> has_bad_input_;  ///< Already reported, so not also a loose input.
  std::vector<std::string> ids_;
  std::map<std::string, size_t> index_;
};

}  // namespace

Producers wire(const Graph& graph, std::vector<Resolved>& modules, Diagnostics& issues) {
  return Wiring(modules, issues).connect(graph.connections);
}

}  // namespace framelane::planner
