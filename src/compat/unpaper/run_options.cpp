#include <fmt/core.h>

#include "compat/unpaper/option_table.h"
#include "core/text.h"

namespace framelane::unpaper {
namespace {

template <class T>
Action set(T Options::*field, T value) {
  return [=](Options& options, const Use&) { options.*field = value; };
}

Action text(std::string Options::*field) {
  return [=](Options& options, const Use& use) { options.*field = use.value; };
}

Action list(NumberList Options::*field) {
  return [=](Options& options, const Use& use) { options.*field = parse_list(use.value); };
}

/// -1 stands for none.
Action counter(std::optional<int64_t> Options::*field) {
  return [=](Options& options, const Use& use) {
    options.*field = parse_integer(use.value);
    if (options.*field == -1) (options.*field).reset();
  };
}

template <class T>
Action bounded(T Options::*field, int64_t least, int64_t most) {
  return [=](Options& options, const Use& use) {
    const int64_t number = parse_integer(use.value);
    if (number < least || number > most) {
      throw Error("E031", fmt::format("expected {} to {}", least, most));
    }
    options.*field = number;
  };
}

Action pages(int Options::*field) {
  return [=](Options& options, const Use& use) {
    const int64_t count = parse_integer(use.value);
    if (count != 1 && count != 2) warn_of_ignored_value(options, use, "1 or 2", "1");
    options.*field = count == 2 ? 2 : 1;
  };
}

void choose_sheets(Options& options, const Use& use) {
  options.sheets = parse_list(use.value);
  if (use.value.empty()) return;
  options.start_sheet = std::min(options.start_sheet, options.sheets.front());
}

void exclude_sheets(Options& options, const Use& use) {
  options.excluded = use.value.empty() ? NumberList() : parse_list(use.value);
}

void refuse_sequence(Options& /*options*/, const Use& /*use*/) {
  throw Error("E030", "unpaper 7.0.0 no longer has this option",
              "List each sheet's inputs and then its outputs as arguments.");
}

void set_device(Options& options, const Use& use) {
  options.device = require_choice(use, "auto, cpu, cuda");
}

void set_output_format(Options& options, const Use& use) {
  options.output_format = require_choice({use.name, lower_case(use.value)},
                                         "pnm, pbm, pgm, ppm, png, tif, tiff, jpg, jpeg, pdf");
  set_pnm_type(options, {use.name, options.output_format});
}

void set_pdf_quality(Options& options, const Use& use) {
  options.pdf_lossless = require_choice(use, "fast, high") == "high";
}

void split_spreads(Options& options, const Use& /*use*/) {
  const int64_t dpi = options.dpi.value_or(kDefaultDpi);
  options.output_pages = 2;
  options.settings["layout"] = {"double", "--split"};
  options.settings["post_size"] = {parse_size("a3-landscape", dpi), "--split", dpi};
}

void request_install(Options& options, const Use& use) {
  options.request = Request::Install;
  options.install_folder = use.value;
}

OptionGroup file_options() {
  return {
      "Files and sheets",
      {
          {"start-sheet,start", "N", "Number of the first sheet (1)",
           bounded(&Options::start_sheet, 0, INT32_MAX)},
          {"end-sheet,end", "N", "Number of the last sheet", counter(&Options::end_sheet)},
          {"start-input,si", "N", "First number in an input pattern",
           counter(&Options::start_input)},
          {"start-output,so", "N", "First number in an output pattern",
           counter(&Options::start_output)},
          {"sheet,#", "LIST", "Process only these sheets", choose_sheets},
          {"exclude,x", "[=LIST]", "Leave these sheets out", exclude_sheets},
          {"input-pages,ip", "1|2", "Inputs side by side on a sheet", pages(&Options::input_pages)},
          {"output-pages,op", "1|2", "Outputs cut from a sheet", pages(&Options::output_pages)},
          {"insert-blank", "LIST", "Put a blank before these inputs", list(&Options::insert_blank)},
          {"replace-blank", "LIST", "Put a blank for these inputs", list(&Options::replace_blank)},
          {"no-multi-pages", "", "Take % in names literally", set(&Options::patterns, false)},
          {"overwrite", "", "Replace outputs that exist", set(&Options::overwrite, true)},
          {"test-only,T", "", "Write nothing", set(&Options::test_only, true)},
          {"dpi", "N", "For the lengths after it (300)", bounded(&Options::dpi, 0, 1'000'000)},
          {"input-file-sequence,if", "NAME", "Withdrawn", refuse_sequence},
          {"output-file-sequence,of", "NAME", "Withdrawn", refuse_sequence},
      }};
}

OptionGroup message_options() {
  const auto level = [](Verbosity verbosity) { return set(&Options::verbosity, verbosity); };
  return {
      "Messages",
      {
          {"help,h,?", "", "Print this text", set(&Options::request, Request::Help)},
          {"version,V", "", "Print 7.0.0", set(&Options::request, Request::Version)},
          {"quiet,q", "", "Print errors only", level(Verbosity::Quiet)},
          {"verbose,v,vv", "", "Print masks, angles and borders", level(Verbosity::Verbose)},
          {"debug,vvv", "", "The same", level(Verbosity::Verbose)},
          {"debug-save,vvvv", "", "Also save each stage's sheet here", level(Verbosity::DebugSave)},
      }};
}

OptionGroup added_options() {
  return {
      "Added by Framelane",
      {
          {"output-format", "FORMAT", "pnm, png, tiff, jpeg or pdf, for any name",
           set_output_format},
          {"jpeg-quality", "N", "1 to 100 (85)", bounded(&Options::jpeg_quality, 1, 100)},
          {"pdf-dpi", "N", "For PDF pages that are rendered (300)",
           bounded(&Options::pdf_dpi, 72, 1200)},
          {"pdf-quality", "fast|high", "high stores pages without loss", set_pdf_quality},
          {"pdf-text-pages", "", "Clean pages with real text too",
           set(&Options::render_text_pages, true)},
          {"split", "", "-l double -op 2 --post-size a3-landscape", split_spreads},
          {"device", "auto|cpu|cuda", "Where the work is done (auto)", set_device},
          {"gpu", "N", "Which GPU, counted from 0", bounded(&Options::gpu, 0, 1023)},
          {"jobs,j", "N", "Threads; 0 is one a core", bounded(&Options::threads, 0, 1024)},
          {"cuda-streams", "N", "0 leaves it to the engine", bounded(&Options::streams, 0, 64)},
          {"batch", "", "Sheets run in parallel with or without it", [](Options&, const Use&) {}},
          {"progress", "", "Print a count after each sheet", set(&Options::progress, true)},
          {"perf", "", "Print each step's time", set(&Options::perf, true)},
          {"stats", "FILE", "Write statistics as JSON", text(&Options::stats_file)},
          // The program takes this out before parsing, so only an abbreviation gets here.
          {"log-format", "text|json", "The form of messages on standard error",
           [](Options&, const Use&) { throw Error("E031", "--log-format must be spelt out"); }},
          {"install", "FOLDER", "Make FOLDER/unpaper a link to this program", request_install},
      },
      false};
}

}  // namespace

std::vector<OptionGroup> run_options() {
  return {file_options(), message_options(), added_options()};
}

}  // namespace framelane::unpaper
