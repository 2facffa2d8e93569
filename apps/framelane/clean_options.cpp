#include <CLI/CLI.hpp>
#include <algorithm>

#include "clean.h"
#include "framelane/pipeline.h"
#include "framelane/registry.h"
#include "framelane/schema.h"
#include "scale_options.h"

namespace framelane::cli {
namespace {

using Settings = CleanArguments::Settings;

/// `text` as a value of a module's property. A bad one is a mistake in the use of `option`.
Value checked(const char* type, const char* property, const char* option, const std::string& text) {
  const ModuleSchema* schema = Registry::shared().find(type);
  if (schema == nullptr) return text;
  try {
    return schema->property(property)->coerce(text);
  } catch (const Error& error) {
    throw CLI::ValidationError(option, error.diagnostic().message);
  }
}

/// Adds options, under one heading, that set properties of one module.
struct PropertyOptions {
  CLI::App& verb;
  const char* module;
  Settings& settings;
  const char* heading;

  void flag(const char* name, const char* property, const Value& value, const char* help) const {
    verb.add_flag_callback(
            name, [&target = settings, property, value] { target[property] = value; }, help)
        ->group(heading);
  }

  void option(const char* name, const char* property, const char* unit, const char* help) const {
    const auto set = [&target = settings, type = module, name, property](const std::string& text) {
      target[property] = checked(type, property, name, text);
    };
    verb.add_option_function<std::string>(name, set, help)->type_name(unit)->group(heading);
  }
};

void add_stage_options(CLI::App& verb, Settings& cleaner) {
  const PropertyOptions stages{verb, "PageClean", cleaner, "Stages"};
  stages.flag("--no-edges", "edges", false, "Keep black scanner edges");
  stages.flag("--no-despeckle", "despeckle", false, "Keep specks");
  stages.flag("--no-deskew", "deskew", false, "Do not level the text");
  stages.flag("--flatten", "flatten", true, "Make tinted or shadowed paper evenly white");
  stages.flag("--binarize,--binarise", "binarize", true, "Make pages black and white (Sauvola)");
  stages.flag("--crop", "crop", true, "Cut pages down to the paper");
  stages.flag("--split", "split", true, "Cut facing pages apart at the gutter");

  const PropertyOptions tuning{verb, "PageClean", cleaner, "Tuning"};
  tuning.option("--dpi", "dpi", "N", "The scans' resolution (default: the file's, or an estimate)");
  tuning.option("--max-skew", "max_skew", "DEGREES", "The largest turn to undo (default: 15)");
  tuning.option("--sauvola-window", "sauvola_window", "MM", "The window's side (default: 4)");
  tuning.option("--sauvola-k", "sauvola_k", "K", "Larger gives less black (default: 0.2)");
  tuning.option("--max-ink-loss", "max_ink_loss", "SHARE",
                "Flag pages that lose more of their ink (default: 0.15)");
}

/// The `word` after --report is IN or OUT, and no folder for the report, if one of them is missing.
bool give_back_to_positionals(CLI::App& verb, const std::string& word) {
  CLI::Option* in = verb.get_option("IN");
  CLI::Option* out = verb.get_option("OUT");
  if (word.empty() || in->empty() || !out->empty()) return false;
  const std::vector<CLI::Option*>& order = verb.parse_order();
  const bool is_last =
      std::ranges::find(order, in) < std::ranges::find(order, verb.get_option("--report"));
  const std::string other = in->results().front();
  in->clear();
  in->add_result(is_last ? other : word);
  out->add_result(is_last ? word : other);
  return true;
}

void add_file_options(CLI::App& verb, CleanArguments& arguments) {
  const PropertyOptions reading{verb, "DocumentReader", arguments.reader, "Files"};
  reading.flag("-r,--recursive", "recursive", true, "Clean subfolders too, and keep their tree");
  reading.option("--pdf-dpi", "pdf_dpi", "N", "For PDF pages that must be rendered (default: 300)");
  reading.option("--max-pixels", "max_pixels", "N", "Refuse larger pages (default: 536870912)");
  reading.flag("--render-text-pages", "text_pages", std::string("render"),
               "Also clean PDF pages with real text or drawing, as pictures");

  const PropertyOptions writing{verb, "DocumentWriter", arguments.writer, "Files"};
  writing.option("--quality", "quality", "1-100", "Of JPEG and WebP");
  writing.option("--exists", "exists", "replace|skip|fail",
                 "What to do about an output that is already there (default: replace)");
  verb.add_option("--format", arguments.format, "For a folder of outputs (default: each input's)")
      ->transform(
          CLI::IsMember({"pdf", "tif", "png", "jpg", "webp", "bmp", "pnm"}, CLI::ignore_case))
      ->group("Files");
  const auto set_report = [&](const std::string& word) {
    arguments.report = give_back_to_positionals(verb, word) ? "" : word;
  };
  verb.add_option_function<std::string>(
          "--report", set_report,
          "Write thumbnails of before and after, and a page to view them (default: OUT-report)")
      ->expected(0, 1)
      ->type_name("[FOLDER]")
      ->group("Files");
}

}  // namespace

void add_options(CLI::App& verb, CleanArguments& arguments) {
  add_stage_options(verb, arguments.cleaner);
  add_file_options(verb, arguments);
  // Options are evaluated in this order, and --report may give these a word.
  verb.add_option("IN", arguments.input, "An image, PDF or TIFF, or a folder of them")->required();
  verb.add_option("OUT", arguments.output, "A file or a folder")->required();

  RunArguments& run = arguments.run;
  verb.add_option("--threads", run.threads, "Worker threads; 0 is one a core")
      ->check(CLI::Range(0, RunOptions::kMostThreads));
  add_shard_and_resume(verb, run);
  verb.add_option("--stats", run.stats_file, "Write statistics as JSON; - is standard output")
      ->type_name("FILE");
  CLI::Option* verbose =
      verb.add_flag("-v,--verbose", run.verbose, "Show the plan and each step's time");
  verb.add_flag("-q,--quiet", run.quiet, "Show errors only")->excludes(verbose);
  verb.footer(
      "Examples:\n  framelane clean scans/ cleaned/ --report\n"
      "  framelane clean book.pdf out.pdf --split --flatten --binarize");
}

}  // namespace framelane::cli
