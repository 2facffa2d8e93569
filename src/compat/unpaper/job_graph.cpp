#include "compat/unpaper/job_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "compat/unpaper/documents.h"
#include "compat/unpaper/input_modules.h"
#include "compat/unpaper/outputs.h"
#include "core/text.h"

namespace framelane::unpaper {
namespace {

using Given = std::vector<GraphProperty>;

/// ScanClean numbers the sheets that it gets from 1, whatever the user calls them.
std::string skip_property(const Job& job, const Options& options) {
  std::string text;
  for (const auto& [stage, numbers] : options.skipped) {
    NumberList positions;
    for (int64_t at = 0; at < std::ssize(job.sheets); ++at) {
      if (numbers.contains(job.sheets[at].number)) positions.append(at + 1);
    }
    const std::string list = positions.to_string();
    if (!list.empty()) text += fmt::format("{}:{} ", stage, list);
  }
  return text;
}

std::string blank_pages_property(const Job& job) {
  NumberList positions;
  int64_t position = 0;
  for (const Sheet& sheet : job.sheets) {
    for (const Input& input : sheet.inputs) {
      ++position;
      if (input.blank) positions.append(position);
    }
  }
  return positions.to_string();
}

Given clean_properties(const Job& job, const Options& options) {
  Given given{{"input_pages", int64_t{options.input_pages}},
              {"output_pages", int64_t{options.output_pages}},
              {"skip", skip_property(job, options)},
              {"blank_pages", blank_pages_property(job)},
              {"snapshots", options.verbosity == Verbosity::DebugSave}};
  for (const auto& [name, setting] : options.settings) {
    given.push_back({name, setting.value, {.path = setting.origin}});
  }
  return given;
}

/// Only a PDF that gathers the pages one for one can take a text page as it is.
bool can_keep_text_pages(const Job& job, const Options& options) {
  return job.gathers && output_format(job.sheets.front().outputs.front(), options) == "pdf" &&
         options.input_pages == 1 && blank_pages_property(job).empty();
}

class Builder {
 public:
  Builder(const Job& job, const Options& options, Registry& registry)
      : job_(job), options_(options), registry_(registry) {}

  Graph build(const SheetListener& listener) && {
    std::string pages = job_.reads_document() ? add_document_reader() : add_file_reader();
    if (may_have_gray_alpha(job_)) pages = add("alpha", own(alpha_dropper()), {}, pages);
    const std::string clean = add("clean", "ScanClean", clean_properties(job_, options_), pages);
    const std::string named = add("name", own(page_namer(job_, options_, listener)), {}, clean);
    for (const std::string& format : formats_of(job_, options_)) add_writer(format, named);
    if (options_.verbosity == Verbosity::DebugSave) add_snapshot_writer(clean);
    return std::move(graph_);
  }

 private:
  std::string add_file_reader() {
    return add("read", own(listed_file_reader(job_, registry_)),
               {{"path", literal_path(job_.first_input().path)}});
  }

  std::string add_document_reader() {
    const bool keeps_text = !options_.render_text_pages && can_keep_text_pages(job_, options_);
    return add("read", own(picking_document_reader(job_, registry_)),
               {{"path", literal_path(job_.first_input().path)},
                {"pdf_dpi", options_.pdf_dpi},
                {"text_pages", keeps_text ? "keep" : "render"}});
  }

  void add_writer(const std::string& format, const std::string& from) {
    const std::string& first = job_.sheets.front().outputs.front();
    Given given{{"path", job_.gathers ? literal_template(literal_path(first)) : kNamedPath},
                {"format", format},
                {"exists", options_.overwrite ? "replace" : "fail"},
                {"overwrite_inputs", options_.overwrite},
                {"quality", options_.jpeg_quality}};
    if (format == "pdf") given.push_back({"lossless", options_.pdf_lossless});
    const char* type = job_.gathers || format == "pdf" ? "DocumentWriter" : "FileWriter";
    add("write_" + format, type, std::move(given), from, format);
  }

  void add_snapshot_writer(const std::string& clean) {
    const std::string named =
        add("name_snapshots", own(snapshot_namer(job_)), {}, clean, "snapshots");
    add("write_snapshots", "FileWriter", {{"path", kNamedPath}, {"format", "pnm"}}, named);
  }

  /// Registers a private module, and returns its type.
  std::string own(ModuleSchema schema) {
    std::string type = schema.name;
    registry_.add(std::move(schema));
    return type;
  }

  /// Returns `id`.
  std::string add(const std::string& id, const std::string& type, Given properties,
                  const std::string& from = {}, const std::string& from_pin = {}) {
    graph_.modules.push_back({.id = id, .type = type, .properties = std::move(properties)});
    if (!from.empty()) graph_.connections.push_back({.from = from, .from_pin = from_pin, .to = id});
    return id;
  }

  const Job& job_;
  const Options& options_;
  Registry& registry_;
  Graph graph_{.name = "unpaper"};
};

}  // namespace

Graph make_graph(const Job& job, const Options& options, const SheetListener& listener,
                 Registry& registry) {
  return Builder(job, options, registry).build(listener);
}

}  // namespace framelane::unpaper
