#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "core/text.h"
#include "framelane/graph.h"
#include "graph/line_tokens.h"
#include "graph/syntax.h"

namespace framelane {
namespace {

using Type = LineToken::Type;
using Tokens = std::span<const LineToken>;

bool is_separator(const LineToken& token) {
  return token.type == Type::Link || token.type == Type::ChainEnd;
}

bool sets_id(const LineToken& token) { return token.type == Type::Assignment && token.key == "id"; }

/// Reads chains of elements, where an element is a module or a reference to one.
class LineReader {
 public:
  LineReader(const TextPositions& positions, Graph& graph) : positions_(positions), graph_(graph) {}

  void read(Tokens tokens) {
    for (const LineToken& token : tokens) {
      if (sets_id(token)) taken_ids_.insert(token.text);
    }
    std::optional<Endpoint> producer;  // Set after a `!`.
    while (!tokens.empty()) {
      const size_t size = std::ranges::find_if(tokens, is_separator) - tokens.begin();
      const Tokens element = tokens.first(size);
      const LineToken& separator = tokens[size];
      tokens = tokens.subspan(size + 1);

      const bool links_on = separator.type == Type::Link;
      Endpoint endpoint;
      if (!element.empty()) {
        endpoint = read_element(element, producer || links_on);
        if (producer) connect(*producer, endpoint, element[0]);
      } else if (producer || links_on) {
        reject(separator, "a '!' needs a module on each side", "Add the module or remove the '!'.");
      }
      // The pin of a reference in mid-chain is its input.
      if (producer) endpoint.pin.clear();
      producer = links_on ? std::optional(std::move(endpoint)) : std::nullopt;
    }
    // What is left of a misread line would only draw misleading errors from the planner.
    if (misread_) graph_ = {.diagnostics = std::move(graph_.diagnostics)};
  }

 private:
  Endpoint read_element(Tokens element, bool is_linked) {
    const LineToken& head = element[0];
    if (head.type == Type::Reference) return read_reference(element, is_linked);
    if (head.type == Type::Word && !head.text.empty()) return {read_module(element), {}};
    const std::string found = head.type == Type::Word ? "" : head.key + "=" + head.text;
    reject(head, "expected a module type, but found " + quote(found),
           "Start with a type, as in 'Resize width=640'. Quote a value that holds '!' or ';'.");
    return {};
  }

  Endpoint read_reference(Tokens element, bool is_linked) {
    const LineToken& head = element[0];
    Endpoint endpoint = parse_endpoint(head.text);
    const std::string name = quote("@" + head.text);
    if (endpoint.id.empty()) {
      reject(head, name + " names no module", "Write @id or @id.pin.");
    } else if (element.size() > 1) {
      reject(element[1], "expected '!' or ';' after " + name,
             "Give properties where the module is declared.");
    } else if (!is_linked) {
      reject(head, name + " is connected to nothing", "Put a '!' and a module before or after it.");
    }
    return endpoint;
  }

  std::string read_module(Tokens element) {
    GraphModule& module = graph_.modules.emplace_back();
    module.type = element[0].text;
    module.id = read_id(element);
    module.location = positions_.at(element[0].offset, module_path(module.id));
    std::set<std::string_view> keys;
    for (const LineToken& token : element.subspan(1)) {
      if (token.type != Type::Assignment || token.key.empty()) {
        reject(token, "expected key=value or '!', but found " + quote(token.text),
               "Put '!' between modules and no space around '='. Quote a value that holds spaces.");
        break;
      }
      const Location location = positions_.at(token.offset, property_path(module.id, token.key));
      if (!keys.insert(token.key).second) {
        graph_.diagnostics.push_back({Severity::Error, "E013", location,
                                      "the key " + quote(token.key) + " is repeated",
                                      "Remove one of them."});
      } else if (is_placement(token.key, token.text)) {
        set_device(module, token.text,
                   positions_.at(token.offset, module_path(module.id) + ".device"),
                   graph_.diagnostics);
      } else if (!sets_id(token)) {
        module.properties.push_back({token.key, token.text, location});
      }
    }
    return module.id;
  }

  std::string read_id(Tokens element) {
    const auto given = std::ranges::find_if(element, sets_id);
    if (given == element.end()) return default_id(element[0].text);
    if (given->text.empty() || given->text.find('.') != std::string::npos) {
      reject(*given, quote(given->text) + " cannot be an id",
             "Give a name with no dot, since a dot starts a pin's name.");
    }
    return given->text;
  }

  std::string default_id(const std::string& type) {
    const std::string stem = lower_case(type);
    int& count = stem_counts_[stem];
    std::string id;
    do {
      id = ++count == 1 ? stem : stem + std::to_string(count);
    } while (!taken_ids_.insert(id).second);
    return id;
  }

  void connect(const Endpoint& from, const Endpoint& to, const LineToken& token) {
    const std::string path = "connections[" + std::to_string(graph_.connections.size()) + "]";
    graph_.connections.push_back(
        {from.id, from.pin, to.id, to.pin, positions_.at(token.offset, path)});
  }

  void reject(const LineToken& token, std::string message, std::string fix) {
    misread_ = true;
    graph_.diagnostics.push_back(
        {Severity::Error, "E021", positions_.at(token.offset), std::move(message), std::move(fix)});
  }

  const TextPositions& positions_;
  Graph& graph_;
  std::set<std::string> taken_ids_;
  std::map<std::string, int> stem_counts_;
  bool misread_ = false;
};

}  // namespace

Graph parse_line_pipeline(std::string_view line) {
  if (line.size() > kMaxPipelineBytes) return {.diagnostics = {too_much_text("")}};
  Graph graph{.name = "pipeline"};
  const TextPositions positions(line, "");
  const auto tokens = split_line(line, positions, graph.diagnostics);
  if (tokens) LineReader(positions, graph).read(*tokens);
  return graph;
}

}  // namespace framelane
