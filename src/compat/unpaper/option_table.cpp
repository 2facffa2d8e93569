#include "compat/unpaper/option_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace framelane::unpaper {
namespace {

constexpr std::string_view kIntroduction = R"(Usage: unpaper [OPTION]... INPUT... OUTPUT...

Cleans scanned pages as unpaper 7.0.0 does. This is Framelane's implementation.

  unpaper page.png clean.png
  unpaper --layout double --output-pages 2 scan%03d.tif page%03d.pbm
  unpaper book.pdf clean.pdf

An output named .png, .tif, .jpg or .pdf gets that format, and any other is PNM.

  PAIR    N or X,Y in pixels, or with the unit in, cm or mm
  SIZE    a PAIR, or a5, a4, a3, letter or legal, each also with -landscape
  RECT    LEFT,TOP,RIGHT,BOTTOM, inclusive; the option may be repeated
  SIDES   LEFT,TOP,RIGHT,BOTTOM widths
  DIRS    h, v or h,v
  EDGES   some of left,top,right,bottom
  LIST    numbers and ranges, such as 1,3,5-9
)";

std::string synopsis_of(const Option& option) {
  std::string text;
  for (const std::string_view name : split_list(option.names)) {
    text += text.empty() ? (name.size() > 1 ? "--" : "-") : ", -";
    text += name;
  }
  if (!option.value.empty() && !option.value.starts_with('[')) text += ' ';
  return text.append(option.value);
}

}  // namespace

std::string Use::to_string() const {
  return fmt::format("{}{} '{}'", name.size() > 1 ? "--" : "-", name, value);
}

bool set_pnm_type(Options& options, const Use& use) {
  const std::map<std::string_view, std::string> types{
      {"pbm", "bilevel"}, {"pgm", "gray"}, {"ppm", "color"}};
  if (!types.contains(use.value)) return false;
  options.settings["output_type"] = {types.at(use.value), use.to_string()};
  return true;
}

void warn_of_ignored_value(Options& options, const Use& use, std::string_view expected,
                           std::string_view taken) {
  options.warnings.push_back({.severity = Severity::Warning,
                              .code = "W030",
                              .location = {.path = use.to_string()},
                              .message = fmt::format("expected {}; using {}", expected, taken)});
}

std::string require_choice(const Use& use, std::string_view choices) {
  const std::vector<std::string_view> names = split_list(choices);
  if (std::ranges::find(names, use.value) != names.end()) return std::string(use.value);
  throw Error("E031", fmt::format("expected one of {}", choices));
}

std::string help_text() {
  std::string text(kIntroduction);
  for (const auto& groups : {run_options(), stage_options()}) {
    for (const OptionGroup& group : groups) {
      text += fmt::format("\n{}:\n", group.title);
      for (const Option& option : group.options) {
        text += fmt::format("  {:<40} {}\n", synopsis_of(option), option.help);
      }
    }
  }
  return text;
}

}  // namespace framelane::unpaper
