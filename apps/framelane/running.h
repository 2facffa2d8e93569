// Running a pipeline as a command: signals, the progress bar, the summary and report files.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "commands.h"
#include "core/output_file.h"
#include "framelane/pipeline.h"
#include "signal_watcher.h"

namespace framelane::cli {

/// Plans and runs `graph` as `framelane run` does. `arguments.pipeline.words` may be empty.
ExitStatus run_graph(const Graph& graph, const RunArguments& arguments);

// Its parts, for verbs that report in their own way.

/// Fills `{shard}` in, in the names of the report files.
RunArguments for_shard(RunArguments arguments);
/// Diagnostics are logged as they happen.
RunOptions options_of(const RunArguments& arguments);
/// Makes the file's folder, so that a long run does not end with nowhere to put its figures.
/// Throws UsageError, naming `flag`, if `path` cannot be written or is an input of `plan`.
void prepare_report_file(std::string_view flag, const std::string& path, const Plan& plan);
/// Runs until the end or the first signal. The progress bar needs a terminal on standard error.
RunReport run_watched(Pipeline& pipeline, SignalWatcher& signals, bool show_progress);
bool shows_progress(const RunArguments& arguments);
/// Gives the table, the summary and the statistics that `arguments` ask for.
ExitStatus conclude(const RunReport& report, const RunArguments& arguments);
/// The file appears whole or not at all. Throws Error if it cannot be written.
void write_report_file(const std::string& path, const std::function<void(OutputFile&)>& fill);
/// `-` is standard output.
void write_stats(const RunReport& report, const std::string& path);

}  // namespace framelane::cli
