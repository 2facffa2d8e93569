// What the verbs that take a pipeline share.
#pragma once

#include <string_view>

#include "commands.h"
#include "framelane/plan.h"

namespace framelane::cli {

/// The pipeline with its `--set` overrides applied.
Graph load_graph(const PipelineArguments& arguments);
/// Applies `--from-manifest` and `--set`.
void apply_arguments(Graph& graph, const PipelineArguments& arguments);
/// All but those that `--disable` and FRAMELANE_DISABLE name.
Optimisations chosen_optimisations(const PipelineArguments& arguments);
DeviceChoice parse_device(std::string_view name);
/// Plans as if a GPU were there, without looking for one.
Plan plan_offline(const Graph& graph, const PipelineArguments& arguments, DeviceChoice device);

/// Logs the issues that reach the log's threshold.
void log_issues(const Plan& plan);
/// For the verbs that only look at a pipeline: tips too, and with `verbose` every note.
void log_review(const Plan& plan, bool verbose);
/// A missing GPU is a failure of the machine; every other error is the pipeline's.
ExitStatus status_of(const Plan& plan);

}  // namespace framelane::cli
