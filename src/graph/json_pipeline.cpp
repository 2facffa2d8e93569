#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/unicode.h"
#include "framelane/graph.h"
#include "graph/json_text.h"
#include "graph/json_tree.h"
#include "graph/syntax.h"

namespace framelane {
namespace {

using Type = JsonNode::Type;

constexpr int kNewestFormat = 1;
constexpr std::string_view kModuleExample = R"("blur": {"type": "Blur", "props": {"size": 5}})";
constexpr std::string_view kConnectionExample = R"({"from": "reader", "to": "blur"})";

double number_of(const JsonNode& node) {
  const auto* integer = std::get_if<int64_t>(&node.scalar);
  return integer != nullptr ? static_cast<double>(*integer) : std::get<double>(node.scalar);
}

bool is_array_of_text(const JsonNode& node) {
  return node.type == Type::Array && !node.children.empty() &&
         std::ranges::count(node.children, Type::String, &JsonNode::type) ==
             std::ssize(node.children);
}

/// Unset for what no property can hold.
Value value_of(const JsonNode& node) {
  if (node.type != Type::Array) return node.scalar;
  std::vector<double> numbers;
  for (const JsonNode& element : node.children) {
    if (element.type != Type::Number) return {};
    numbers.push_back(number_of(element));
  }
  return numbers;
}

/// Fills a graph from the tree, going on after each mistake.
class PipelineReader {
 public:
  PipelineReader(const TextPositions& positions, Graph& graph)
      : positions_(positions), graph_(graph) {}

  void read(const JsonNode& root) {
    if (!expect(&root, Type::Object, "", R"({"modules": {...}, "connections": [...]})")) return;
    if (!read_format(root.find("format"))) return;
    const JsonNode* pipeline = root.find("pipeline");
    if (expect(pipeline, Type::Object, "pipeline", R"("pipeline": {"name": "thumbnails"})")) {
      const JsonNode* name = pipeline->find("name");
      if (expect(name, Type::String, "pipeline.name", R"("name": "thumbnails")")) {
        graph_.name = name->text();
      }
    }
    const JsonNode* settings = root.find("settings");
    if (expect(settings, Type::Object, "settings", R"("settings": {"queue_size": 20})")) {
      read_settings(*settings);
    }
    const JsonNode* modules = root.find("modules");
    if (expect(modules, Type::Object, "modules", R"("modules": {"blur": {"type": "Blur"}})")) {
      for (const JsonNode& module : modules->children) read_module(module);
    }
    const JsonNode* connections = root.find("connections");
    if (expect(connections, Type::Array, "connections", fmt::format("[{}]", kConnectionExample))) {
      for (size_t i = 0; i < connections->children.size(); ++i) {
        read_connection(connections->children[i], fmt::format("connections[{}]", i));
      }
    }
  }

 private:
  /// Whether the rest of the file can be understood.
  bool read_format(const JsonNode* format) {
    if (format != nullptr && to_string(format->scalar) == std::to_string(kNewestFormat))
      return true;
    if (!expect(format, Type::Number, "format", R"("format": 1)")) return true;
    const double number = number_of(*format);
    report("E016", *format, "format",
           fmt::format("the file has format {}, and this Framelane reads format {}", number,
                       kNewestFormat),
           number > kNewestFormat ? "Install a newer Framelane." : R"(Write "format": 1.)");
    return false;
  }

  void read_settings(const JsonNode& settings) {
    static const std::vector<std::string> known{"queue_size", "queueSize",  "on_error",
                                                "onError",    "auto_start", "autoStart"};
    const Value size =
        read_setting(settings, "queueSize",
                     {.name = "queue_size", .type = PropertyType::Int, .min = 1, .max = 1e6});
    if (const auto* frames = std::get_if<int64_t>(&size)) graph_.settings.queue_size = *frames;
    const std::string policy =
        to_string(read_setting(settings, "onError",
                               {.name = "on_error",
                                .type = PropertyType::Choice,
                                .choices = {"skip_frame", "restart_module", "stop_pipeline"}}));
    if (policy == "restart_module") graph_.settings.on_error = ErrorPolicy::RestartModule;
    if (policy == "stop_pipeline") graph_.settings.on_error = ErrorPolicy::StopPipeline;
    // Only checked: a pipeline starts when it is run.
    read_setting(settings, "autoStart", {.name = "auto_start", .type = PropertyType::Bool});
    for (const JsonNode& member : settings.children) {
      warn_if_unknown(member, "settings", known,
                      "The keys are queue_size, on_error and auto_start.");
    }
  }

  /// Unset if it is left out or bad. The name in `spec` wins over `other_name`.
  Value read_setting(const JsonNode& settings, const char* other_name, PropertySpec spec) {
    const JsonNode* node = settings.find(spec.name);
    if (node == nullptr) node = settings.find(other_name);
    if (node == nullptr) return {};
    spec.name = node->key;
    try {
      const bool is_scalar = !std::holds_alternative<std::monostate>(node->scalar);
      return spec.coerce(is_scalar ? node->scalar : std::string(describe(node->type)));
    } catch (const Error& error) {
      Diagnostic& issue = graph_.diagnostics.emplace_back(error.diagnostic());
      issue.location = positions_.at(node->offset, "settings." + node->key);
      return {};
    }
  }

  void read_module(const JsonNode& node) {
    if (node.key.starts_with('#') && node.type != Type::Object) return;
    const std::string path = module_path(node.key);
    GraphModule& module = graph_.modules.emplace_back();
    module.id = node.key;
    module.location = positions_.at(node.offset, path);
    if (!expect(&node, Type::Object, path, kModuleExample)) return;
    module.type = required_text(node, "type", path, kModuleExample);

    const JsonNode* device = node.find("device");
    if (expect(device, Type::String, path + ".device", R"("device": "cpu")")) {
      set_device(module, device->text(), positions_.at(device->offset, path + ".device"),
                 graph_.diagnostics);
    }
    const JsonNode* properties = node.find("props");
    if (expect(properties, Type::Object, path + ".props", kModuleExample)) {
      for (const JsonNode& property : properties->children) read_property(property, module);
    }
    static const std::vector<std::string> known{"type", "props", "device"};
    for (const JsonNode& member : node.children) {
      warn_if_unknown(member, path, known, R"(Properties belong in "props".)");
    }
  }

  /// A misspelt key, or a property beside "props", would otherwise do nothing quietly.
  void warn_if_unknown(const JsonNode& member, const std::string& path,
                       const std::vector<std::string>& known, const char* advice) {
    const std::string& key = member.key;
    const bool is_comment =
        key.starts_with('#') || key.starts_with('_') || key == "comment" || key == "description";
    if (is_comment || std::ranges::count(known, key) > 0) return;
    graph_.diagnostics.push_back(
        {Severity::Warning, "W200", positions_.at(member.offset, path + "." + key),
         fmt::format("{} has no key {}, so it is ignored",
                     path == "settings" ? R"("settings")" : "a module", quote(key)),
         suggest(key, known, advice)});
  }

  void read_property(const JsonNode& node, GraphModule& module) {
    if (node.key.starts_with('#')) return;
    const std::string path = property_path(module.id, node.key);
    Value value = value_of(node);
    if (is_array_of_text(node)) {
      value = node.children.front().scalar;
      graph_.diagnostics.push_back(
          array_for_one_value(node.key, value, positions_.at(node.offset, path)));
    }
    if (std::holds_alternative<std::monostate>(value)) {
      report(
          "E014", node, path,
          fmt::format(
              "expected a number, string, boolean, or array of numbers or of strings, but found {}",
              node.type == Type::Array ? "another array" : describe(node.type)),
          "Give such a value, or leave the property out for its default.");
      return;
    }
    module.properties.push_back({node.key, std::move(value), positions_.at(node.offset, path)});
  }

  void read_connection(const JsonNode& node, const std::string& path) {
    if (!expect(&node, Type::Object, path, kConnectionExample)) return;
    const std::string from = required_text(node, "from", path, kConnectionExample);
    const std::string to = required_text(node, "to", path, kConnectionExample);
    const JsonNode* sieve = node.find("sieve");
    const bool forwards = expect(sieve, Type::Bool, path + ".sieve", R"("sieve": false)") &&
                          !std::get<bool>(sieve->scalar);
    if (from.empty() || to.empty()) return;
    const Endpoint producer = parse_endpoint(from);
    const Endpoint consumer = parse_endpoint(to);
    graph_.connections.push_back({producer.id, producer.pin, consumer.id, consumer.pin,
                                  positions_.at(node.offset, path), !forwards});
  }

  /// Empty after a mistake.
  std::string required_text(const JsonNode& object, const char* key, const std::string& path,
                            std::string_view example) {
    const JsonNode* member = object.find(key);
    if (member != nullptr && !expect(member, Type::String, path + "." + key, example)) return {};
    if (member != nullptr && !member->text().empty()) return member->text();
    report("E015", object, path, fmt::format("\"{}\" is missing or empty", key),
           fmt::format("Write, for example, {}.", example));
    return {};
  }

  /// Whether `node` exists and has this type. Another type is reported.
  bool expect(const JsonNode* node, Type type, const std::string& path, std::string_view example) {
    if (node == nullptr) return false;
    if (node->type == type) return true;
    report("E014", *node, path,
           fmt::format("expected {}, but found {}", describe(type), describe(node->type)),
           fmt::format("Write, for example, {}.", example));
    return false;
  }

  void report(const char* code, const JsonNode& node, const std::string& path, std::string message,
              std::string fix) {
    graph_.diagnostics.push_back({Severity::Error, code, positions_.at(node.offset, path),
                                  std::move(message), std::move(fix)});
  }

  const TextPositions& positions_;
  Graph& graph_;
};

}  // namespace

Graph parse_json_pipeline(std::string_view text, const std::string& file) {
  if (text.size() > kMaxPipelineBytes) return {.diagnostics = {too_much_text(file)}};
  const std::optional<std::string> utf8 = to_utf8(text);
  if (!utf8) {
    return {.diagnostics = {{Severity::Error,
                             "E012",
                             {.file = file},
                             "the file starts as UTF-16 text, but is not valid UTF-16",
                             "Save it again as UTF-8."}}};
  }
  Graph graph{.name = "declarative_pipeline"};
  const TextPositions positions(*utf8, file);
  const auto root = parse_json_tree(to_strict_json(*utf8), positions, graph.diagnostics);
  if (root) PipelineReader(positions, graph).read(*root);
  return graph;
}

}  // namespace framelane
