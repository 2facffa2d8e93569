#include "clean.h"

#include <fmt/core.h>

#include <filesystem>

#include "clean_report.h"
#include "core/text.h"
#include "framelane/log.h"
#include "metrics.h"
#include "pipeline_arguments.h"
#include "running.h"

namespace framelane::cli {
namespace {

namespace fs = std::filesystem;
using Settings = CleanArguments::Settings;

/// The subfolder of the report that each shard fills.
constexpr const char* kShardsReport = "shard-{shard}";

bool is_template(const std::string& output) {
  return output.find("{name}") != std::string::npos || output.find("{index") != std::string::npos;
}

bool is_folder(const std::string& output) {
  std::error_code error;
  if (fs::exists(output, error)) return fs::is_directory(output, error);
  return output.ends_with('/') || (!is_template(output) && !fs::path(output).has_extension());
}

bool holds_many_pages(const std::string& file) {
  const std::string extension = lower_case(fs::path(file).extension().string());
  return extension == ".pdf" || extension == ".tif" || extension == ".tiff";
}

bool is_one_picture(const std::string& output) {
  return !is_folder(output) && !is_template(output) && !holds_many_pages(output);
}

UsageError too_many_pages(const std::string& output, std::string_view reason) {
  return UsageError(
      fmt::format("'{}' holds one page, but {}; make OUT a folder (end it with /), a PDF or a TIFF",
                  output, reason));
}

std::string output_template(const CleanArguments& arguments) {
  const std::string& output = arguments.output;
  if (output.empty() || output == "-") {
    throw UsageError(fmt::format("OUT is '{}'; expected the name of a file or a folder", output));
  }
  if (is_folder(output)) {
    return literal_template((fs::path(output) / "").string()) + "{dir}/{name}." +
           (arguments.format.empty() ? "{ext}" : arguments.format);
  }
  if (!arguments.format.empty()) {
    throw UsageError(fmt::format(
        "--format is for a folder of outputs, but '{}' is a file, whose extension decides",
        output));
  }
  if (is_template(output)) return output;
  if (const auto& shard = arguments.run.shard; shard && shard->fill_in(output) != output)
    return output;
  std::error_code ignored;
  const bool splits = arguments.cleaner.contains("split");
  if (is_one_picture(output) && (splits || fs::is_directory(arguments.input, ignored))) {
    throw too_many_pages(output, splits ? "--split can give more" : "a folder can give more");
  }
  return literal_template(output);
}

void check_pages_fit(const std::string& output, const Plan& plan) {
  const uint64_t pages = plan.steps.front().modules.front().facts.frame_count.value_or(1);
  if (pages > 1 && is_one_picture(output)) {
    throw too_many_pages(output, fmt::format("IN has {}", pages));
  }
}

/// A second run into a subfolder of IN would take the results of the first for scans.
void check_results_are_no_inputs(const CleanArguments& arguments, const fs::path& results) {
  std::error_code error;
  if (!arguments.reader.contains("recursive") || !fs::is_directory(results, error)) return;
  const fs::path below = fs::relative(results, arguments.input, error);
  if (below.empty() || below.begin()->string().starts_with('.') || fs::is_empty(results, error)) {
    return;
  }
  throw UsageError(fmt::format(
      "'{}' lies inside IN and is not empty, so --recursive would clean its files too; remove it, "
      "or write to a folder outside IN",
      results.string()));
}

/// `out.pdf`, `out/` and `out/{name}.png` all give `out-report`.
fs::path default_report_folder(const std::string& output) {
  fs::path beside = output;
  if (!is_folder(output) && is_template(output)) {
    beside = fs::path(output.substr(0, output.find('{'))).parent_path() / ".";
  } else if (!is_folder(output)) {
    beside.replace_extension();
  }
  beside = fs::absolute(beside).lexically_normal();
  return (beside.has_filename() ? beside : beside.parent_path()) += "-report";
}

/// Adds a module, fed by a pin of `from` unless that is empty.
void add(Graph& graph, const std::string& id, const std::string& type, const Settings& settings,
         const std::string& from = {}, const std::string& pin = {}) {
  GraphModule& module = graph.modules.emplace_back(GraphModule{.id = id, .type = type});
  for (const auto& [name, value] : settings) module.properties.push_back({name, value});
  if (!from.empty()) graph.connections.push_back({.from = from, .from_pin = pin, .to = id});
}

void add_thumbnails(Graph& graph, const std::string& folder, const std::string& moment,
                    const std::string& pin) {
  const int64_t side = CleanReport::kThumbnailSide;
  const std::string path = folder + '/' + CleanReport::thumbnail_name("{index}", moment);
  add(graph, "shrink_" + moment, "Resize",
      {{"width", side}, {"height", side}, {"mode", std::string("fit")}}, "clean", pin);
  add(graph, "write_" + moment, "FileWriter",
      {{"path", path}, {"quality", int64_t{80}}, {"metadata", std::string("strip")}},
      "shrink_" + moment);
}

Graph make_graph(CleanArguments arguments, const std::optional<CleanReport>& report) {
  arguments.reader["path"] = arguments.input;
  arguments.writer["path"] = output_template(arguments);
  Graph graph{.name = "clean"};
  add(graph, "read", "DocumentReader", arguments.reader);
  add(graph, "clean", "PageClean", arguments.cleaner, "read");
  add(graph, "write", "DocumentWriter", arguments.writer, "clean");
  if (!report) return graph;
  const std::string folder =
      arguments.run.shard
          ? literal_template(report->folder().parent_path().string()) + '/' + kShardsReport
          : literal_template(report->folder().string());
  add(graph, "write_findings", "FileWriter",
      {{"path", folder + '/' + report->findings_path().filename().string()}}, "clean", "findings");
  add_thumbnails(graph, folder, "before", "originals");
  add_thumbnails(graph, folder, "after", "output");
  return graph;
}

/// The modules speak of their ids and properties, which the user of this verb never sees.
Diagnostic in_own_terms(Diagnostic diagnostic) {
  static const std::map<std::string, std::string> kFixes{
      {"E601", "Check the path. To read subfolders, add --recursive."},
      {"E610", "End OUT with .pdf, .tif, .png, .jpg, .webp, .bmp or .pnm, or for a folder with /."},
      {"E611", "Make OUT a folder, and give the inputs different names. PDFs are not merged."},
      {"E612", "Remove it, or use --exists replace or --exists skip."},
      {"E613", "Write to another file or folder."},
      {"E645", "Add --render-text-pages, or write PDF or TIFF."},
      {"E929", "Make OUT a folder outside IN, or put {shard} in its name for a file a shard."},
      {"W930", "To keep finished work, make OUT a folder, and leave --report out."},
      {"W640", "To clean such pages as pictures, add --render-text-pages."}};
  static const std::map<std::string, std::string> kOptions{
      {"max_pixels on the reader or the decoder", "--max-pixels"},
      {"pdf_dpi", "--pdf-dpi"},
      {"exists=skip", "--exists skip"}};
  if (const auto fix = kFixes.find(diagnostic.code); fix != kFixes.end())
    diagnostic.fix = fix->second;
  if (diagnostic.fix.find("metadata=strip") != std::string::npos) diagnostic.fix.clear();
  for (const auto& [property, option] : kOptions) {
    if (const size_t at = diagnostic.fix.find(property); at != std::string::npos) {
      diagnostic.fix.replace(at, property.size(), option);
    }
  }
  if (diagnostic.code == "E929" || diagnostic.code.ends_with("930"))
    diagnostic.location.path.clear();
  if (diagnostic.location.path.starts_with("modules.")) diagnostic.location.path.clear();
  return diagnostic;
}

/// With a report, all flagged pages are named at the end, and not the first few as they come.
RunOptions options_for(const CleanArguments& arguments) {
  RunOptions options = options_of(arguments.run);
  options.on_diagnostic = [show = options.on_diagnostic,
                           reports = arguments.report.has_value()](const Diagnostic& diagnostic) {
    if (!reports || diagnostic.code != CleanReport::kFlaggedCode) show(in_own_terms(diagnostic));
  };
  return options;
}

std::optional<CleanReport> report_for(const CleanArguments& arguments) {
  if (!arguments.report) return std::nullopt;
  fs::path folder = *arguments.report;
  if (folder.empty()) folder = default_report_folder(arguments.output);
  if (arguments.run.shard) folder /= arguments.run.shard->fill_in(kShardsReport);
  return CleanReport(folder);
}

}  // namespace

ExitStatus clean(const CleanArguments& arguments) {
  const RunArguments run = for_shard(arguments.run);
  if (run.verbose) set_log_threshold(Severity::Info);
  if (run.quiet) set_log_threshold(Severity::Error);
  const std::optional<CleanReport> report = report_for(arguments);
  check_results_are_no_inputs(arguments, arguments.output);
  if (report) check_results_are_no_inputs(arguments, report->folder());
  SignalWatcher signals;
  Pipeline pipeline(make_graph(arguments, report), options_for(arguments));
  Plan plan = pipeline.plan();
  for (Diagnostic& issue : plan.issues) issue = in_own_terms(issue);
  log_issues(plan);
  if (!plan.is_valid()) return status_of(plan);
  check_pages_fit(arguments.output, plan);
  prepare_report_file("--stats", run.stats_file, plan);
  Metrics metrics(pipeline, run);
  if (report) report->prepare(plan);

  RunReport result = run_watched(pipeline, signals, shows_progress(run));
  for (Diagnostic& diagnostic : result.diagnostics) diagnostic = in_own_terms(diagnostic);
  if (report) report->finish(result);
  const ExitStatus status = conclude(result, run);
  metrics.finish();
  return status;
}

}  // namespace framelane::cli
