#include "clean_report.h"

#include <fmt/format.h>

#include <cstdio>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>

#include "framelane/log.h"
#include "running.h"

namespace framelane::cli {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>framelane clean</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; margin: 1.5em; background: #e8e8e8; color: #111 }
figure { display: inline-block; vertical-align: top; margin: 0 1em 1em 0; padding: .6em;
         background: #fff; border: 3px solid #fff }
figure.flagged { border-color: #c00 }
figcaption { width: 0; min-width: 100%; overflow-wrap: anywhere }
img { width: 340px; height: 340px; object-fit: contain; background: #8a96a3 }
</style>
<h1>Before and after</h1>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

/// A line of the findings.
class Page {
 public:
  explicit Page(const std::string& line) : line_(nlohmann::json::parse(line)) {}

  bool is_flagged() const { return number("flagged") != 0; }
  std::string frame() const { return line_.at("frame").dump(); }
  std::string ink_lost() const {
    return fmt::format("{:.1f}% of the ink lost", 100 * number("ink_lost"));
  }

  std::string name() const {
    std::string name = line_.at("source");
    if (number("pages") > 1) name += fmt::format(", page {:.0f}", number("page"));
    if (number("half") > 0) name += number("half") == 1 ? ", left half" : ", right half";
    return name;
  }

  std::string figure() const {
    std::string html = fmt::format(R"(<figure id="frame-{}"{}>)", frame(),
                                   is_flagged() ? R"( class="flagged")" : "");
    for (const char* moment : {"before", "after"}) {
      html += fmt::format(R"(<img loading="lazy" src="{}" alt="{}"> )",
                          CleanReport::thumbnail_name(frame(), moment), moment);
    }
    return html + fmt::format("<figcaption><b>{}</b><br>{}</figcaption></figure>\n",
                              escaped(name()), description());
  }

 private:
  const nlohmann::json& field(const char* key) const { return line_.at("findings").at(0).at(key); }
  double number(const char* key) const { return field(key); }

  std::string description() const {
    std::string text = fmt::format("{:.0f} dpi; ", number("dpi"));
    if (number("rotation") != 0) {
      text += fmt::format("turned {:.2f}° {}; ", std::abs(number("rotation")),
                          number("rotation") > 0 ? "clockwise" : "anticlockwise");
    } else {
      text += "not turned; ";
    }
    if (number("scale") < 1)
      text += fmt::format("shrunk to {:.1f}% to fit; ", 100 * number("scale"));
    if (number("edge_pixels") > 0) text += "black edges removed; ";
    return text + fmt::format("specks removed: {:.0f}; {}", number("specks"), ink_lost());
  }

  nlohmann::json line_;
};

void for_each_page(const std::filesystem::path& findings,
                   const std::function<void(const Page&)>& visit) {
  std::ifstream file(findings);
  for (std::string line; std::getline(file, line);) visit(Page(line));
}

void write_flagged(const std::filesystem::path& findings, OutputFile& html) {
  uint64_t pages = 0;
  uint64_t flagged = 0;
  for_each_page(findings, [&](const Page& page) {
    ++pages;
    if (!page.is_flagged()) return;
    if (flagged++ == 0) html.write("<h2>Flagged</h2>\n<ul>\n");
    html.write(fmt::format("<li><a href=\"#frame-{}\">{}</a>: {}\n", page.frame(),
                           escaped(page.name()), page.ink_lost()));
    log(Severity::Warning, fmt::format("flagged: {}: {}", page.name(), page.ink_lost()));
  });
  if (flagged > 0) html.write("</ul>\n");
  html.write(
      fmt::format("<p>Pages cleaned: {}. Flagged for losing ink: {}.</p>\n", pages, flagged));
}

void write_messages(const Diagnostics& diagnostics, OutputFile& html) {
  bool is_first = true;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.code == CleanReport::kFlaggedCode) continue;
    if (std::exchange(is_first, false)) html.write("<h2>Errors and warnings</h2>\n");
    html.write("<p>" + escaped(to_string(diagnostic)) + "</p>\n");
  }
}

}  // namespace

std::string CleanReport::thumbnail_name(std::string_view frame, std::string_view moment) {
  return fmt::format("thumbnails/{}-{}.jpg", frame, moment);
}

void CleanReport::prepare(const Plan& plan) const {
  for (const std::filesystem::path& file : {page_path(), findings_path()}) {
    prepare_report_file("--report", file, plan);
    std::remove(file.c_str());
  }
}

void CleanReport::finish(const RunReport& run) const {
  write_report_file(page_path(), [&](OutputFile& html) {
    html.write(kHead);
    write_flagged(findings_path(), html);
    write_messages(run.diagnostics, html);
    html.write("<h2>Pages</h2>\n");
    for_each_page(findings_path(), [&](const Page& page) { html.write(page.figure()); });
    html.write("</html>\n");
  });
}

}  // namespace framelane::cli
