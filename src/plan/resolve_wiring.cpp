#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "graph/text.h"
#include "plan/resolve_routes.h"

namespace framelane::planner {
namespace {

/// Named pins are served first, then free ones by the producer's place among the modules.
bool goes_before(const Link& a, const Link& b) {
  const auto rank = [](const Link& link) {
    return std::tuple(!link.input, link.from, link.outputs.empty() ? -1 : link.outputs[0]);
  };
  return rank(a) < rank(b);
}

std::optional<int> find_pin(const std::vector<Pin>& pins, const std::string& name) {
  const auto pin = std::ranges::find(pins, name, &Pin::name);
  return pin == pins.end() ? std::nullopt : std::optional<int>(pin - pins.begin());
}

/// Whether one letter is wrong, missing or extra, or two neighbours are swapped. `output_1` and
/// `out` are other names for `output`, not slips.
bool is_slip_of(std::string_view given, std::string_view name) {
  while (!given.empty() && !name.empty()) {
    if (given.front() == name.front()) {
      given.remove_prefix(1);
      name.remove_prefix(1);
    } else if (given.back() == name.back()) {
      given.remove_suffix(1);
      name.remove_suffix(1);
    } else {
      break;
    }
  }
  if (given.size() == 2 && name.size() == 2) return given[0] == name[1] && given[1] == name[0];
  if (given.size() == 1) return name.size() <= 1 && given[0] >= 'a' && given[0] <= 'z';
  return given.empty() && name.size() == 1;
}

/// As in ApraPipes, a module's only output goes by any name, unless that misspells its own.
bool names_them_all(const std::string& name, const std::vector<Pin>& outputs) {
  if (name.empty()) return !outputs.empty();
  return outputs.size() == 1 && !is_slip_of(name, outputs[0].name);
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
        producers[*to].push_back(*from);
        Link link{&connection, *from, *to, output_pins(*from, connection)};
        if (name_input(link)) links.push_back(std::move(link));
      } else if (to) {
        has_bad_input_[*to] = true;
      }
    }
    Router router(modules_, links);
    route(router, links, producers);
    report_loose_inputs();
    // After an error, an unused output is most likely that error again.
    if (!has_errors(issues_)) report_unused_outputs(router);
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

  std::vector<int> output_pins(size_t from, const GraphConnection& connection) {
    const Pins& pins = modules_[from].node.pins;
    const std::string& name = connection.from_pin;
    if (const auto pin = find_pin(pins.outputs, name)) return {*pin};
    if (name == "input" && !pins.inputs.empty()) {
      if (!connection.sieve) return {};
      if (pins.outputs.size() == 1) warn_of_sieved_input(connection);
    }
    if (!names_them_all(name, pins.outputs)) {
      report_pin(from, "E302", "output", pins.outputs, name, connection);
      return {0};
    }
    std::vector<int> all(pins.outputs.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  void warn_of_sieved_input(const GraphConnection& connection) {
    issues_.push_back({Severity::Warning, "W302", connection.location,
                       fmt::format("{} is taken for the output of {}",
                                   quote(connection.from + ".input"), quote(connection.from)),
                       R"(For the frames that enter it, add "sieve": false to the connection.)"});
  }

  /// False if the consumer has no such pin.
  bool name_input(Link& link) {
    const std::vector<Pin>& pins = modules_[link.to].node.pins.inputs;
    const std::string& name = link.connection->to_pin;
    link.input = find_pin(pins, name);
    if (link.input || (name.empty() && !pins.empty())) return true;
    report_pin(link.to, "E303", "input", pins, name, *link.connection);
    has_bad_input_[link.to] = true;
    return false;
  }

  void route(Router& router, const std::vector<Link>& links, const Producers& producers) {
    std::vector<std::vector<Link>> waiting(modules_.size());
    for (const Link& link : links) waiting[link.to].push_back(link);
    const auto serve = [&](size_t consumer) {
      std::vector<Link> own = std::exchange(waiting[consumer], {});
      if (own.empty()) return;
      std::ranges::stable_sort(own, goes_before);
      for (const Link* link : router.route(own)) report_taken(*link);
    };
    std::ranges::for_each(topological_order(producers), serve);
    // The rest are in or after a cycle.
    for (size_t consumer = 0; consumer < modules_.size(); ++consumer) serve(consumer);
  }

  void report_taken(const Link& link) {
    const Node& node = modules_[link.to].node;
    if (!modules_[link.to].pins_are_final && node.inputs.size() > 1) return;
    const int pin = link.input.value_or(0);
    report("E305", link.connection->location,
           fmt::format("{} cannot feed {}: its input '{}' is already fed by {}",
                       quote(ids_[link.from]), quote(ids_[link.to]), node.pins.inputs[pin].name,
                       quote(ids_[node.inputs[pin].value().node])),
           "An input takes one connection. Remove one, or join them with Interleave or Merge.");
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

  void report_unused_outputs(const Router& router) {
    for (size_t index = 0; index < modules_.size(); ++index) {
      const Node& node = modules_[index].node;
      for (size_t pin = 0; pin < node.pins.outputs.size(); ++pin) {
        const Pin& output = node.pins.outputs[pin];
        if (!output.required || router.is_used({index, static_cast<int>(pin)})) continue;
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
