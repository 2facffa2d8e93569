#include "pipeline_arguments.h"

#include <algorithm>
#include <cstdlib>

#include "core/log_entry.h"
#include "framelane/pipeline.h"

namespace framelane::cli {
namespace {

/// Gives a `key=value` word back the quotes that the shell took off.
std::string requote(const std::string& word) {
  constexpr const char* kSpecial = " \t\n!;\"'";
  const size_t equals = word.find('=');
  const size_t special = word.find_first_of(kSpecial);
  if (equals == std::string::npos || special == std::string::npos || special < equals) return word;
  const bool is_quoted = special == equals + 1 && (word[special] == '"' || word[special] == '\'');
  const bool ends_chain = special + 1 == word.size() && word.back() == ';';
  if (is_quoted || ends_chain) return word;

  std::string quoted = word.substr(0, equals + 1) + '"';
  for (const char letter : word.substr(equals + 1)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string join_words(const std::vector<std::string>& words) {
  if (words.size() == 1) return words.front();
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + requote(word);
  return line;
}

}  // namespace

Graph load_graph(const PipelineArguments& arguments) {
  Graph graph = load_pipeline(join_words(arguments.words));
  if (!has_errors(graph.diagnostics) || !graph.modules.empty()) apply_arguments(graph, arguments);
  return graph;
}

void apply_arguments(Graph& graph, const PipelineArguments& arguments) {
  if (!arguments.manifest_file.empty()) {
    // At the front, since a module's last word on it counts.
    for (GraphModule& module : graph.modules) {
      module.properties.insert(module.properties.begin(), {"manifest", arguments.manifest_file});
    }
  }
  for (const std::string& assignment : arguments.overrides) graph.apply_override(assignment);
  for (const Diagnostic& issue : graph.diagnostics) {
    if (issue.code == "E025") throw UsageError(issue);
  }
}

Optimisations chosen_optimisations(const PipelineArguments& arguments) {
  Optimisations optimisations;
  try {
    if (const char* names = std::getenv("FRAMELANE_DISABLE")) optimisations.disable(names);
    for (const std::string& names : arguments.disabled) optimisations.disable(names);
  } catch (const Error& error) {
    throw UsageError(error.diagnostic());
  }
  return optimisations;
}

DeviceChoice parse_device(std::string_view name) {
  if (name == "cpu") return DeviceChoice::Cpu;
  return name == "cuda" ? DeviceChoice::Cuda : DeviceChoice::Auto;
}

Plan plan_offline(const Graph& graph, const PipelineArguments& arguments, DeviceChoice device) {
  return make_plan(graph, Registry::shared(),
                   {.device = device,
                    .threads = available_cores(),
                    .strict = arguments.strict,
                    .optimisations = chosen_optimisations(arguments),
                    .optimize = arguments.optimize});
}

void log_issues(const Plan& plan) {
  for (const Diagnostic& issue : plan.issues) {
    // What --optimize did is as much the user's business as a warning.
    log_entry({issue, issue.severity == Severity::Info ? issue.message : to_string(issue),
               issue.code == "I_OPTIMIZED" ? Severity::Warning : Severity::Info});
  }
}

void log_review(const Plan& plan, bool verbose) {
  if (verbose) set_log_threshold(Severity::Info);
  log_issues(plan);
  if (verbose && plan.is_valid()) log(Severity::Info, "Final pipeline:\n" + plan_to_diagram(plan));
  for (const Diagnostic& issue : plan.issues) {
    if (!verbose && issue.code == "I_PINNED_MEMORY")
      log_entry({issue, issue.message, Severity::Warning});
  }
}

ExitStatus status_of(const Plan& plan) {
  if (plan.is_valid()) return ExitStatus::Done;
  const bool is_invalid = std::ranges::any_of(plan.issues, [](const Diagnostic& issue) {
    return issue.severity == Severity::Error && issue.code != "E800";
  });
  return is_invalid ? ExitStatus::InvalidPipeline : ExitStatus::Failed;
}

}  // namespace framelane::cli
