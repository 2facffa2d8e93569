#include "play.h"

#include <algorithm>
#include <filesystem>

#include "catalog.h"
#include "core/text.h"
#include "modules/io/find_files.h"
#include "modules/io/image_header.h"
#include "modules/io/paths.h"
#include "pipeline_arguments.h"
#include "running.h"

namespace framelane::cli {
namespace {

constexpr size_t kSniffedBytes = 512;

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool is_address(const std::string& word) {
  const size_t scheme_end = word.find("://");
  return scheme_end != std::string::npos && word.find_first_of(" =") > scheme_end;
}

bool names_pipeline(const std::vector<std::string>& words) {
  const std::string& first = words.front();
  if (exists(first) || is_address(first)) {
    if (words.size() > 1) {
      throw UsageError(
          "play takes one source. For several files, name their folder, or put a "
          "pattern such as '*.mp4' in quotes.");
    }
    return !is_address(first) && lower_case(first).ends_with(".json");
  }
  const std::string type = first.substr(0, first.find_first_of(" \t\n!"));
  return words.size() > 1 || lower_case(first).ends_with(".json") ||
         first.find(" ! ") != std::string::npos ||
         std::ranges::count(Registry::shared().names(), type) > 0;
}

bool finds(const std::string& path, io::Wanted wanted) {
  try {
    return io::find_files(path, false, wanted) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

/// A folder or a pattern stands for its videos, if it has any.
bool names_photos(const std::string& source) {
  if (is_address(source) || source == io::kStandardStream) return false;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source, ignored)) {
    return !finds(source, io::Wanted::Videos) && finds(source, io::Wanted::Pictures);
  }
  // A run of JPEG pictures starts as one of them does.
  if (lower_case(io::split_path(source).extension).starts_with("mjp")) return false;
  const std::string_view codec = io::sniff_image_file(source, kSniffedBytes).codec;
  // Only the video reader decodes GIF.
  return !codec.empty() && codec != "gif";
}

Graph reading(const std::string& source) {
  GraphModule reader{.id = "reader", .type = "FileReader", .properties = {{"path", source}}};
  if (!names_photos(source)) {
    reader.type = "VideoReader";
    // The display turns pictures at no cost.
    reader.properties.insert(reader.properties.end(),
                             {{"autorotate", false}, {"audio", false}, {"streams", int64_t{1}}});
  }
  return {.name = "play", .modules = {reader}};
}

bool may_give_pictures(const GraphModule& module, const std::string& pin_name) {
  const ModuleSchema* schema = find_schema(module.type);
  if (schema == nullptr) return false;
  for (const Pin& pin : schema->pins.outputs) {
    if (!pin_name.empty() && pin.name != pin_name) continue;
    return pin.kinds.empty() || pin.kinds.contains(FrameKind::Image) ||
           pin.kinds.contains(FrameKind::Encoded);
  }
  return false;
}

bool is_end(const Graph& graph, const std::string& id) {
  return std::ranges::count(graph.connections, id, &GraphConnection::from) == 0;
}

/// The last open end that may give pictures, or else the last such output that feeds a sink.
GraphConnection tap_of(const Graph& graph) {
  for (auto module = graph.modules.rbegin(); module != graph.modules.rend(); ++module) {
    if (is_end(graph, module->id) && may_give_pictures(*module, "")) return {.from = module->id};
  }
  for (auto link = graph.connections.rbegin(); link != graph.connections.rend(); ++link) {
    const auto from = std::ranges::find(graph.modules, link->from, &GraphModule::id);
    if (is_end(graph, link->to) && from != graph.modules.end() &&
        may_give_pictures(*from, link->from_pin)) {
      return {.from = link->from, .from_pin = link->from_pin};
    }
  }
  const bool has_link = !graph.connections.empty();
  return {.from = has_link ? graph.connections.back().from : graph.modules.back().id};
}

void add_display(Graph& graph) {
  const auto is_display = [](const GraphModule& module) {
    return module.type == "Display" || module.type == "EglRenderer";
  };
  if (std::ranges::any_of(graph.modules, is_display)) return;
  GraphConnection tap = tap_of(graph);
  tap.to = "display";
  while (std::ranges::count(graph.modules, tap.to, &GraphModule::id) > 0) tap.to += "_";
  graph.modules.push_back({.id = tap.to, .type = "Display"});
  graph.connections.push_back(std::move(tap));
}

void switch_on(Graph& graph, std::string_view type, const std::string& property, bool overrides) {
  for (GraphModule& module : graph.modules) {
    if (module.type != type) continue;
    const auto given = std::ranges::find(module.properties, property, &GraphProperty::name);
    if (given == module.properties.end()) {
      module.properties.push_back({property, true});
    } else if (overrides) {
      given->value = true;
    }
  }
}

/// Seeking would leave holes and repeats in what another sink gets.
bool may_seek(const Graph& graph) {
  const auto is_sink = [&](const GraphModule& module) { return is_end(graph, module.id); };
  const auto is_source = [&](const GraphModule& module) {
    return std::ranges::count(graph.connections, module.id, &GraphConnection::to) == 0;
  };
  return std::ranges::count_if(graph.modules, is_sink) == 1 &&
         std::ranges::count_if(graph.modules, is_source) == 1;
}

}  // namespace

ExitStatus play(const PlayArguments& arguments) {
  const PipelineArguments& pipeline = arguments.run.pipeline;
  Graph graph = names_pipeline(pipeline.words) ? load_graph({.words = pipeline.words})
                                               : reading(pipeline.words.front());
  if (!graph.modules.empty()) {
    add_display(graph);
    if (may_seek(graph)) switch_on(graph, "VideoReader", "linger", false);
    if (arguments.paused) switch_on(graph, "Display", "paused", true);
    if (arguments.fullscreen) switch_on(graph, "Display", "fullscreen", true);
    if (arguments.hold) switch_on(graph, "Display", "hold", true);
    apply_arguments(graph, pipeline);
  }
  RunArguments run = arguments.run;
  run.has_window = true;
  return run_graph(graph, run);
}

}  // namespace framelane::cli
