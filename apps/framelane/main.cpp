#include <sys/resource.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <limits>
#include <sstream>

#include "clean.h"
#include "commands.h"
#include "completion.h"
#include "core/error_text.h"
#include "core/passwords.h"
#include "framelane/log.h"
#include "framelane/pipeline.h"
#include "framelane/version.h"
#include "gpu_choice.h"
#include "logging.h"
#include "output.h"
#include "play.h"
#include "scale_options.h"
#include "stray_output.h"

namespace framelane::cli {
namespace {

CLI::Validator one_of(const std::vector<std::string>& names) {
  return CLI::IsMember(names, CLI::ignore_case);
}

/// Each use takes one value, so that it does not swallow the pipeline.
CLI::Option* add_repeatable(CLI::App& verb, const std::string& name,
                            std::vector<std::string>& values, const std::string& help) {
  return verb.add_option(name, values, help)->allow_extra_args(false);
}

void add_pipeline(CLI::App& verb, PipelineArguments& arguments) {
  verb.add_option("pipeline", arguments.words, "A JSON file, or a line of modules joined by !")
      ->required();
  add_repeatable(verb, "--set", arguments.overrides, "Override a property")
      ->type_name("ID.PROP=VALUE");
  add_repeatable(verb, "--disable", arguments.disabled,
                 "Switch off fusion, graphs, batching, inlining, reduced-decode or jpeg-engines")
      ->type_name("LIST");
  verb.add_option("--from-manifest", arguments.manifest_file, "Take values from a manifest")
      ->type_name("FILE");
  verb.add_flag("--strict", arguments.strict, "Treat unknown properties as errors");
}

void add_optimize(CLI::App& verb, PipelineArguments& arguments) {
  verb.add_flag("--optimize", arguments.optimize,
                "Apply the planner's advice, and say what changed");
}

void add_verbose(CLI::App& verb, bool& verbose) {
  verb.add_flag("-v,--verbose", verbose, "Show each inserted step and the final pipeline");
}

/// For help and completion only: take_log_format() has dealt with it by now.
void add_log_format(CLI::App& verb) {
  verb.add_option(std::string(kLogFormatOption), "The form of messages on standard error")
      ->type_name("text|json");
}

void add_metrics(CLI::App& verb, MetricsArguments& arguments) {
  const auto under_heading = [](CLI::Option* option, const char* value) {
    return option->type_name(value)->group("Metrics for Prometheus");
  };
  CLI::Option* file = under_heading(
      verb.add_option("--metrics", arguments.file, "Keep them in a file; - prints them at the end"),
      "FILE");
  under_heading(verb.add_option("--metrics-interval", arguments.interval_seconds,
                                "How often the file is replaced (default: 5)"),
                "SECONDS")
      ->needs(file);
  under_heading(verb.add_option("--metrics-port", arguments.port,
                                "Serve them on 127.0.0.1; 0 takes any free port"),
                "N");
  under_heading(add_repeatable(verb, "--metrics-label", arguments.labels, "Label every series"),
                "NAME=VALUE");
}

void add_options(CLI::App& verb, RunArguments& arguments) {
  add_pipeline(verb, arguments.pipeline);
  add_optimize(verb, arguments.pipeline);
  verb.add_option("--device", arguments.device, "Where steps run (default: auto)")
      ->transform(one_of({"auto", "cpu", "cuda"}));
  add_gpu(verb, arguments.gpu);
  verb.add_option("--threads", arguments.threads, "Worker threads; 0 is one a core")
      ->check(CLI::Range(0, RunOptions::kMostThreads));
  verb.add_option("--streams", arguments.streams, "CUDA streams; 0 leaves it to the engine")
      ->check(CLI::Range(0, RunOptions::kMostStreams));
  verb.add_option_function<int64_t>(
          "--frames", [&](int64_t frames) { arguments.frames = frames; },
          "Stop each source after this many frames")
      ->check(CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max()).description(""));
  add_shard_and_resume(verb, arguments);
  verb.add_option("--stats", arguments.stats_file, "Write statistics as JSON; - is standard output")
      ->type_name("FILE");
  verb.add_option("--trace", arguments.trace_file, "Write a Perfetto trace")->type_name("FILE");
  verb.add_option("--control", arguments.control_file,
                  "Take set, send and stop lines from a file or FIFO; - is standard input")
      ->type_name("FILE");
  CLI::Option* verbose =
      verb.add_flag("-v,--verbose", arguments.verbose, "Show the plan and each step's time");
  verb.add_flag("-q,--quiet", arguments.quiet, "Show errors only")->excludes(verbose);
}

void add_options(CLI::App& verb, PlayArguments& arguments) {
  add_options(verb, arguments.run);
  for (const char* name : {"--shard", "--resume"}) verb.remove_option(verb.get_option(name));
  verb.get_option("pipeline")->description("A video, an address, photos, or a pipeline");
  verb.add_flag("--paused", arguments.paused, "Start paused, on the first picture");
  verb.add_flag("--fullscreen", arguments.fullscreen, "Start on the whole screen");
  verb.add_flag("--hold", arguments.hold, "Keep the last picture up until the window is closed");
  verb.footer(
      "Keys: space pauses; . and , step; the arrows seek by 5 s and 1 min; Home restarts;\n"
      "f is full screen; s saves a screenshot; q quits. No sound is played.");
}

void add_options(CLI::App& verb, PlanArguments& arguments) {
  add_pipeline(verb, arguments.pipeline);
  add_optimize(verb, arguments.pipeline);
  add_verbose(verb, arguments.verbose);
  verb.add_option("--target", arguments.target, "Plan for this device, not for this machine")
      ->transform(one_of({"cpu", "cuda"}));
  add_gpu(verb, arguments.gpu);
  verb.get_option("--gpu")->excludes("--target");
  CLI::Option* json = verb.add_flag("--json", arguments.json, "Print JSON");
  CLI::Option* dot =
      verb.add_flag("--dot", arguments.dot, "Print a Graphviz graph")->excludes(json);
  verb.add_flag("--manifest", arguments.manifest, "Print each stage's tensors and values as JSON")
      ->excludes(json, dot);
}

void add_options(CLI::App& verb, ValidateArguments& arguments) {
  add_pipeline(verb, arguments.pipeline);
  add_verbose(verb, arguments.verbose);
  verb.add_flag("--json", arguments.json, "Print JSON");
}

void add_options(CLI::App& verb, ListModulesArguments& arguments) {
  add_repeatable(verb, "--tag", arguments.tags, "Only modules with all of these tags");
  add_repeatable(verb, "--exclude-tag", arguments.excluded_tags, "None with any of these tags");
  verb.add_option("--category", arguments.category, "Only modules of this category")
      ->transform(one_of({"source", "sink", "transform", "analytics", "controller", "utility"}));
  verb.add_option("--backend", arguments.backend, "Only modules with the tag backend:NAME")
      ->type_name("NAME");
  verb.add_flag("--list-tags", arguments.list_tags, "List those modules' tags instead");
  verb.add_flag("--json", arguments.json, "Print JSON");
}

void add_options(CLI::App& verb, DescribeArguments& arguments) {
  CLI::Option* type = verb.add_option("type", arguments.type, "A module type");
  verb.add_flag("--all", arguments.all, "Describe every module")->excludes(type);
  verb.add_flag("--json", arguments.json, "Print JSON");
}

void add_options(CLI::App& verb, SchemaArguments& arguments) {
  verb.add_flag("--strict", arguments.strict, "Refuse unknown properties");
}

void add_options(CLI::App& verb, CompletionArguments& arguments) {
  verb.add_option("shell", arguments.shell, "The shell")
      ->required()
      ->transform(one_of({"bash", "zsh", "fish"}));
}

/// What completion needs to know of the verbs, so that it never falls behind them.
std::vector<VerbSyntax> syntax_of(const CLI::App& app) {
  std::vector<VerbSyntax> verbs;
  for (const CLI::App* verb : app.get_subcommands({})) {
    VerbSyntax& syntax = verbs.emplace_back(VerbSyntax{verb->get_name()});
    for (const CLI::Option* option : verb->get_options()) {
      const std::string value = option->get_expected_max() > 0 ? option->get_type_name() : "";
      if (option->get_positional()) syntax.positional = {option->get_name(true), value};
      for (const std::string& name : option->get_lnames()) {
        syntax.options.push_back({"--" + name, value});
      }
    }
  }
  return verbs;
}

/// Throws UsageError if there is none of this name.
const CLI::App& find_verb(const CLI::App& app, const std::string& name) {
  std::vector<std::string> names;
  for (const CLI::App* verb : app.get_subcommands({})) {
    if (names.emplace_back(verb->get_name()) == name) return *verb;
  }
  const std::string nearest = nearest_name(name, names);
  throw UsageError(
      "There is no command '" + safe_to_quote(name) + "'. " +
      (nearest.empty() ? "Run with --help for a list." : "Did you mean '" + nearest + "'?"));
}

/// Parsing runs the chosen verb and leaves its result in `status`.
template <class Arguments>
void add_verb(CLI::App& app, const std::string& name, const std::string& help,
              ExitStatus (*action)(const Arguments&), ExitStatus& status) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& verb = *app.add_subcommand(name, help);
  add_options(verb, *arguments);
  if constexpr (std::is_same_v<Arguments, RunArguments>) add_metrics(verb, arguments->metrics);
  if constexpr (requires { arguments->run; }) add_metrics(verb, arguments->run.metrics);
  add_log_format(verb);
  verb.callback([=, &status] { status = action(*arguments); });
}

bool is_named_unpaper(int argc, char** argv) {
  return argc > 0 && std::filesystem::path(argv[0]).filename() == "unpaper";
}

ExitStatus parse_and_run(int argc, char** argv) {
  const std::string first = argc > 1 ? argv[1] : "";
  if (is_named_unpaper(argc, argv)) return run_as_unpaper({argv + 1, argv + argc});
  if (first == "unpaper") return run_as_unpaper({argv + 2, argv + argc});
  if (first == "bench") return bench({argv + 2, argv + argc});

  ExitStatus status = ExitStatus::Done;
  CLI::App app("Runs media pipelines on the CPU or a GPU.", "framelane");
  app.set_version_flag("--version", "framelane " + std::string(version()));
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return safe_to_quote(error.what()) + "\nRun with --help for more information.\n";
  });
  add_verb(app, "run", "Run a pipeline", run, status);
  add_verb(app, "play", "Show a video, a stream, photos or a pipeline in a window", play, status);
  add_verb(app, "clean", "Clean scanned pages: a file, a folder or a PDF", clean, status);
  add_verb(app, "plan", "Show where each step would run, and why", plan, status);
  add_verb(app, "validate", "Check a pipeline", validate, status);
  add_verb(app, "list-modules", "List the module types", list_modules, status);
  add_verb(app, "describe", "Show a module's pins and properties", describe, status);
  add_verb(app, "schema", "Print the JSON Schema of pipeline files", print_schema, status);
  add_verb(app, "completion", "Print a shell's completion script", print_completion_script, status);
  CLI::App& check = *app.add_subcommand("doctor", "Check this installation and its GPU");
  std::optional<int> checked_gpu;
  add_gpu(check, checked_gpu);
  add_log_format(*check.callback([&] {
    choose_gpu(checked_gpu);
    status = doctor();
  }));
  app.add_subcommand("unpaper", "Clean scans with unpaper's options, and its results");
  app.add_subcommand("bench", "Run the benchmarks");
  app.footer(
      "Example:\n  framelane run 'FileReader path=photos/ ! Resize width=960 ! "
      "FileWriter path=out/{name}.jpg'");
  if (first == kCompleteVerb && argc == 3) {
    print_line(complete(syntax_of(app), argv[2]));
    return ExitStatus::Done;
  }
  if (first == "help") {
    std::fputs((argc > 2 ? find_verb(app, argv[2]).help(app.get_name()) : app.help()).c_str(),
               stdout);
    return ExitStatus::Done;
  }
  if (!first.empty() && !first.starts_with('-')) find_verb(app, first);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream complaint;
    if (app.exit(error, std::cout, complaint) == 0) return ExitStatus::Done;
    throw UsageError(complaint.str());
  }
  if (app.get_subcommands().empty()) throw UsageError(app.help());
  return status;
}

ExitStatus run_guarded(int argc, char** argv) {
  try {
    std::vector<char*> words(argv, argv + argc);
    take_log_format(words);
    return parse_and_run(static_cast<int>(words.size()), words.data());
  } catch (const UsageError& error) {
    log_always(error.diagnostic(), error.what());
    const bool is_unpaper =
        is_named_unpaper(argc, argv) || (argc > 1 && std::string_view(argv[1]) == "unpaper");
    return is_unpaper ? ExitStatus::UnpaperFailed : ExitStatus::Usage;
  } catch (const Error& error) {
    log_always(error.diagnostic(), to_string(error.diagnostic()));
  } catch (const std::exception& error) {
    log_always({.message = error.what()}, "error: " + without_passwords(error.what()));
  }
  return ExitStatus::Failed;
}

bool flush_standard_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return true;
  if (errno == EPIPE) return false;
  log({.code = "E614", .message = "cannot write to standard output: " + error_text(errno)});
  return false;
}

/// The usual soft limit of 1,024 is too few for 512 videos, each with its reader and its writer.
void allow_all_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Tearing CUDA down is slow and nothing depends on it, but leak checkers want to see it.
bool wants_clean_exit() {
  return FRAMELANE_SANITIZED || std::getenv("FRAMELANE_CLEAN_EXIT") != nullptr;
}

}  // namespace
}  // namespace framelane::cli

int main(int argc, char** argv) {
  using namespace framelane::cli;
  // A closed pipe and a file size limit come back as errors from write().
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  allow_all_descriptors();
  ExitStatus status = run_guarded(argc, argv);
  if (!flush_standard_output()) status = ExitStatus::Failed;
  release_stray_output();
  if (!wants_clean_exit()) _exit(static_cast<int>(status));
  return static_cast<int>(status);
}
