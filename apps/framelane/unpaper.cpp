// The verb that stands in for unpaper: its messages and exit status are unpaper's, not Framelane's.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "compat/unpaper/documents.h"
#include "compat/unpaper/job_graph.h"
#include "compat/unpaper/sheet_text.h"
#include "core/log_entry.h"
#include "gpu_choice.h"
#include "logging.h"
#include "output.h"
#include "running.h"

namespace framelane::cli {
namespace {

using unpaper::Job;
using unpaper::Options;
using unpaper::Verbosity;

void show(const Diagnostic& diagnostic) {
  const std::string& place = diagnostic.location.path;
  log_entry({diagnostic,
             fmt::format("unpaper: {}: {}{}{} ({}){}{}", to_string(diagnostic.severity), place,
                         place.empty() ? "" : ": ", diagnostic.message, diagnostic.code,
                         diagnostic.fix.empty() ? "" : "\n  ", diagnostic.fix)});
}

void show_while_running(Diagnostic diagnostic) {
  // Callers take anything on standard error for a failure, and nobody expects PNM to keep metadata.
  const bool is_lost_metadata = diagnostic.code >= "W701" && diagnostic.code <= "W704";
  const bool is_kept_text_page = diagnostic.code == "W640" && !diagnostic.fix.empty();
  if (is_kept_text_page) diagnostic.fix = "Add --pdf-text-pages to clean it as a picture.";
  if (diagnostic.code == "E611") diagnostic.fix = "Give each page a name of its own.";
  if (diagnostic.code == "W643") diagnostic.fix.clear();
  if (!is_lost_metadata) show(diagnostic);
}

/// False if standard output takes no more. A closed pipe, as under `head`, needs no message.
bool print_now(std::string_view text) {
  print_line(text);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return true;
  if (const std::error_code error(errno, std::generic_category());
      error != std::errc::broken_pipe) {
    show({.code = "E614", .message = "cannot write to standard output: " + error.message()});
  }
  std::clearerr(stdout);
  return false;
}

void install_link(const std::filesystem::path& folder) {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const std::filesystem::path link = folder / "unpaper";
  std::error_code error;
  if (!std::filesystem::equivalent(link, program, error)) {
    std::filesystem::create_directories(folder, error);
    if (!error) std::filesystem::create_symlink(program, link, error);
  }
  if (error) {
    throw Error("E036", fmt::format("cannot make '{}': {}", link.string(), error.message()),
                "Choose a folder that you may write to and that has no unpaper.");
  }
  print_line(fmt::format("{} -> {}", link.string(), program.string()));
}

/// Adds a later run to the report of those before it.
void append(RunReport& total, RunReport next) {
  next.frames_read += total.frames_read;
  next.frames_failed += total.frames_failed;
  next.seconds += total.seconds;
  if (!total.steps.empty()) next.first_output_seconds = total.first_output_seconds;
  for (size_t at = 0; at < next.totals.values.size(); ++at) {
    next.totals.values[at] += total.totals.values[at];
  }
  for (const auto pool :
       {&RunReport::host_memory, &RunReport::pinned_memory, &RunReport::device_memory}) {
    (next.*pool).allocations += (total.*pool).allocations;
    (next.*pool).warm_allocations += (total.*pool).warm_allocations;
  }
  next.steps.insert(next.steps.begin(), total.steps.begin(), total.steps.end());
  next.diagnostics.insert(next.diagnostics.begin(), total.diagnostics.begin(),
                          total.diagnostics.end());
  total = std::move(next);
}

class Session {
 public:
  Session(const Options& options, const std::vector<Job>& jobs) : options_(options), jobs_(jobs) {
    for (const Job& job : jobs) sheet_count_ += job.sheets.size();
  }

  /// Whether every sheet was processed.
  bool run() {
    check_stats_file();
    choose_gpu(options_.gpu, options_.device);
    for (const Job& job : jobs_) {
      if (!run_job(job)) return false;
      if (report_.aborted || report_.stopped) break;
    }
    if (options_.perf) log_always(Severity::Info, to_text(report_));
    if (!options_.stats_file.empty()) write_stats(report_, options_.stats_file);
    return report_.succeeded() && !report_.stopped && !has_lost_text_;
  }

 private:
  void check_stats_file() const {
    const auto is_it = [&](const std::string& path) {
      std::error_code ignored;
      return path == options_.stats_file ||
             std::filesystem::equivalent(path, options_.stats_file, ignored);
    };
    if (options_.stats_file.empty()) return;
    for (const Job& job : jobs_) {
      for (const unpaper::Sheet& sheet : job.sheets) {
        if (std::ranges::any_of(sheet.inputs, is_it, &unpaper::Input::path) ||
            std::ranges::any_of(sheet.outputs, is_it)) {
          throw Error(
              "E035",
              fmt::format("--stats '{}' is a file of sheet {}", options_.stats_file, sheet.number),
              "Choose another name.");
        }
      }
    }
  }

  /// False if the job cannot be planned.
  bool run_job(const Job& job) {
    Registry registry;
    registry.add_folder(Registry::family_folder());
    const unpaper::SheetListener listener = std::bind_front(&Session::print_sheet, this);
    RunOptions run_options = options_of({.device = options_.device,
                                         .threads = static_cast<int>(options_.threads),
                                         .streams = static_cast<int>(options_.streams)});
    run_options.on_diagnostic = show_while_running;
    run_options.registry = &registry;
    Pipeline pipeline(make_graph(job, options_, listener, registry), std::move(run_options));
    for (const Diagnostic& issue : pipeline.plan().issues) {
      if (issue.severity == Severity::Error ||
          (options_.perf && issue.severity == Severity::Warning))
        show(issue);
    }
    if (!pipeline.plan().is_valid()) return false;
    prepare_report_file("--stats", options_.stats_file, pipeline.plan());
    if (!options_.stats_file.empty()) pipeline.measure_latency();
    append(report_, run_watched(pipeline, signals_, false));
    return true;
  }

  void print_sheet(const unpaper::Sheet& sheet, const ScanFindings* findings) {
    std::string text = sheet_text(sheet, findings, options_);
    ++sheets_done_;
    if (options_.progress) {
      text += fmt::format("[{}/{}] sheet {} {}\n", sheets_done_, sheet_count_, sheet.number,
                          findings != nullptr ? "done" : "failed");
    }
    if (!text.empty() && !has_lost_text_) has_lost_text_ = !print_now(text);
  }

  const Options& options_;
  const std::vector<Job>& jobs_;
  SignalWatcher signals_;
  RunReport report_;
  size_t sheet_count_ = 0;
  size_t sheets_done_ = 0;
  bool has_lost_text_ = false;
};

bool clean_sheets(const Options& options) {
  if (options.verbosity == Verbosity::Quiet) set_log_threshold(Severity::Error);
  std::ranges::for_each(options.warnings, show);
  const unpaper::Sequence sequence = list_sheets(options, unpaper::count_document_pages);
  std::ranges::for_each(sequence.warnings, show);
  const bool succeeded = sequence.jobs.empty() || Session(options, sequence.jobs).run();
  if (sequence.error) show(*sequence.error);
  return succeeded && !sequence.error;
}

bool answer(const Options& options) {
  switch (options.request) {
    case unpaper::Request::Clean:
      return clean_sheets(options);
    case unpaper::Request::Help:
      print_line(unpaper::help_text());
      break;
    case unpaper::Request::Version:
      print_line(unpaper::kVersion);
      break;
    case unpaper::Request::Install:
      install_link(options.install_folder);
      break;
  }
  return true;
}

}  // namespace

ExitStatus run_as_unpaper(const std::vector<std::string>& words) {
  try {
    if (answer(unpaper::parse_command_line(words))) return ExitStatus::Done;
  } catch (const Error& error) {
    show(error.diagnostic());
  } catch (const std::exception& error) {
    log_always({.message = error.what()}, std::string("unpaper: error: ") + error.what());
  }
  return ExitStatus::UnpaperFailed;
}

}  // namespace framelane::cli
