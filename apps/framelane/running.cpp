#include "running.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "control_input.h"
#include "core/log_entry.h"
#include "core/text.h"
#include "gpu_choice.h"
#include "logging.h"
#include "metrics.h"
#include "output.h"
#include "pipeline_arguments.h"
#include "plan/input_files.h"
#include "progress_bar.h"

namespace framelane::cli {
namespace {

/// Whoever read standard output has gone, as `head` does. That needs no message.
bool is_closed_pipe(const Diagnostic& diagnostic) { return diagnostic.code == "E615"; }

UsageError overwrites_input(std::string_view flag, const std::string& path) {
  return UsageError{
      fmt::format("{}: '{}' is an input of this run; choose another name", flag, path)};
}

/// The pipeline's own file, and the control file, are inputs too.
void prepare_report_file(std::string_view flag, const std::string& path,
                         const RunArguments& arguments, const Plan& plan) {
  const std::vector<std::string>& words = arguments.pipeline.words;
  std::error_code ignored;
  if ((!words.empty() && std::filesystem::equivalent(path, words.front(), ignored)) ||
      std::filesystem::equivalent(path, arguments.control_file, ignored)) {
    throw overwrites_input(flag, path);
  }
  cli::prepare_report_file(flag, path, plan);
}

uint64_t total_named(const RunReport& report, std::string_view name) {
  uint64_t total = 0;
  for (const StepReport& step : report.steps) {
    const auto found = step.named_counters.find(name);
    if (found != step.named_counters.end()) total += found->second;
  }
  return total;
}

/// Logs the totals if something went wrong or was passed over, or else only if `always`.
void log_summary(const RunReport& report, bool always) {
  if (std::ranges::any_of(report.diagnostics, is_closed_pipe)) return;
  const uint64_t passed_over = total_named(report, "passed_over");
  const uint64_t finished = total_named(report, "already_finished");
  if (!always && report.succeeded() && passed_over == 0) return;

  std::string line = fmt::format("{} read, {} failed", count_of(report.frames_read, "frame"),
                                 report.frames_failed);
  if (finished > 0) line += fmt::format(", {} already finished", count_of(finished, "input"));
  if (passed_over > 0) line += fmt::format(", {} passed over", passed_over);
  if (const uint64_t skipped = total_named(report, "skipped"); skipped > 0) {
    line += fmt::format(", {} skipped", skipped);
  }
  const double rate = static_cast<double>(report.frames_read) / std::max(report.seconds, 1e-9);
  line += fmt::format(" in {:.2f} s ({:.1f} frames/s)", report.seconds, rate);
  if (report.aborted || report.stopped) line += report.aborted ? "; aborted" : "; stopped early";
  log_entry({.diagnostic = {.severity = report.succeeded() ? Severity::Info : Severity::Warning,
                            .code = "I_SUMMARY",
                            .message = line},
             .text = line,
             .shown_as = Severity::Warning,
             .fields = {{"frames_read", report.frames_read},
                        {"frames_failed", report.frames_failed},
                        {"frames_dropped", report.frames_dropped},
                        {"already_finished", finished},
                        {"passed_over", passed_over},
                        {"skipped", total_named(report, "skipped")},
                        {"seconds", report.seconds},
                        {"stopped", report.stopped},
                        {"aborted", report.aborted}}});
}

}  // namespace

RunArguments for_shard(RunArguments arguments) {
  if (!arguments.shard) return arguments;
  for (std::string* path :
       {&arguments.stats_file, &arguments.trace_file, &arguments.metrics.file}) {
    *path = arguments.shard->fill_in(*path);
  }
  return arguments;
}

RunOptions options_of(const RunArguments& arguments) {
  return {.device = parse_device(arguments.device),
          .threads = arguments.threads,
          .streams = arguments.streams,
          .frame_limit = arguments.frames,
          .strict = arguments.pipeline.strict,
          .optimisations = chosen_optimisations(arguments.pipeline),
          .trace_file = arguments.trace_file == "-" ? "/dev/stdout" : arguments.trace_file,
          .on_diagnostic =
              [](const Diagnostic& diagnostic) {
                if (!is_closed_pipe(diagnostic)) log(diagnostic);
              },
          .optimize = arguments.pipeline.optimize,
          .shard = arguments.shard,
          .resume = arguments.resume};
}

void prepare_report_file(std::string_view flag, const std::string& path, const Plan& plan) {
  if (path.empty() || path == "-") return;
  if (is_input_file(path, plan)) throw overwrites_input(flag, path);
  std::error_code error;
  const auto check_writable = [&error](const std::filesystem::path& place) {
    if (!error && access(place.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  };
  const std::filesystem::path file = std::filesystem::absolute(path, error);
  std::filesystem::create_directories(file.parent_path(), error);
  if (access(path.c_str(), F_OK) == 0) check_writable(file);
  // A file is replaced, which takes the folder that it really lies in.
  if (!error && !is_stream(path)) {
    check_writable(std::filesystem::weakly_canonical(file, error).parent_path());
  }
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    error = std::make_error_code(std::errc::is_a_directory);
  }
  if (error)
    throw UsageError(fmt::format("{}: cannot write '{}': {}", flag, path, error.message()));
}

void write_report_file(const std::string& path, const std::function<void(OutputFile&)>& fill) try {
  const auto file = OutputFile::open(path, {});
  fill(*file);
  file->commit();
} catch (const Error& error) {
  throw Error(error.diagnostic().code, error.diagnostic().message);  // Its advice is for modules.
}

void write_stats(const RunReport& report, const std::string& path) {
  if (path == "-") return print_line(to_json(report));
  write_report_file(path, [&](OutputFile& file) { file.write(to_json(report) + '\n'); });
}

RunReport run_watched(Pipeline& pipeline, SignalWatcher& signals, bool show_progress) {
  const SignalWatcher::Subscription subscription(signals, [&] { pipeline.stop(); });
  std::optional<ProgressBar> bar;
  if (show_progress) bar.emplace(pipeline);
  return pipeline.run();
}

bool shows_progress(const RunArguments& arguments) {
  return isatty(STDERR_FILENO) != 0 && !arguments.quiet && !arguments.has_window && !logs_json();
}

ExitStatus conclude(const RunReport& report, const RunArguments& arguments) {
  if (arguments.verbose) log_always(Severity::Info, to_text(report));
  log_summary(report,
              shows_progress(arguments) || arguments.verbose || arguments.resume || logs_json());
  if (!arguments.stats_file.empty()) write_stats(report, arguments.stats_file);
  return report.succeeded() ? ExitStatus::Done : ExitStatus::Failed;
}

ExitStatus run_graph(const Graph& graph, const RunArguments& arguments) {
  if (arguments.verbose) set_log_threshold(Severity::Info);
  if (arguments.quiet) set_log_threshold(Severity::Error);
  SignalWatcher signals;
  choose_gpu(arguments.gpu, arguments.device);
  Pipeline pipeline(graph, options_of(arguments));
  log_issues(pipeline.plan());
  if (!pipeline.plan().is_valid()) return status_of(pipeline.plan());
  prepare_report_file("--stats", arguments.stats_file, arguments, pipeline.plan());
  prepare_report_file("--trace", arguments.trace_file, arguments, pipeline.plan());
  prepare_report_file("--metrics", arguments.metrics.file, arguments, pipeline.plan());
  if (arguments.verbose)
    log(Severity::Info, "Final pipeline:\n" + plan_to_diagram(pipeline.plan()));

  std::optional<ControlInput> control;
  if (!arguments.control_file.empty()) control.emplace(arguments.control_file, pipeline);
  Metrics metrics(pipeline, arguments);
  const ExitStatus status =
      conclude(run_watched(pipeline, signals, shows_progress(arguments)), arguments);
  metrics.finish();
  return status;
}

}  // namespace framelane::cli
