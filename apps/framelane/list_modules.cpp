#include <fmt/format.h>

#include "catalog.h"
#include "commands.h"
#include "framelane/log.h"
#include "output.h"

namespace framelane::cli {
namespace {

ModuleQuery query_of(const ListModulesArguments& arguments) {
  ModuleQuery query{.tags = arguments.tags, .excluded_tags = arguments.excluded_tags};
  if (!arguments.category.empty()) query.tags.push_back("category:" + arguments.category);
  if (!arguments.backend.empty()) query.tags.push_back("backend:" + arguments.backend);
  return query;
}

/// A misspelt tag would otherwise look like an empty answer, or exclude nothing.
void warn_of_unknown_tags(const ModuleQuery& query) {
  const std::set<std::string> in_use = all_tags(Registry::shared());
  const std::vector<std::string> known(in_use.begin(), in_use.end());
  for (const auto* tags : {&query.tags, &query.excluded_tags}) {
    for (const std::string& tag : *tags) {
      if (!find_modules(Registry::shared(), {.tags = {tag}}).empty()) continue;
      const std::string nearest = nearest_name(tag, known);
      log({Severity::Warning,
           "W982",
           {},
           fmt::format("no module has the tag '{}'", tag),
           nearest.empty() ? "`framelane list-modules --list-tags` shows the tags."
                           : fmt::format("Did you mean '{}'?", nearest)});
    }
  }
}

void print_tags(const Schemas& schemas, bool json) {
  std::set<std::string> tags;
  for (const ModuleSchema* schema : schemas) tags.insert(schema->tags.begin(), schema->tags.end());
  if (json) return print_line(tags_to_json(tags));
  for (const std::string& tag : tags) print_line(tag);
}

std::string_view first_sentence(std::string_view text) {
  const size_t stop = text.find(". ");
  return stop == std::string_view::npos ? text : text.substr(0, stop + 1);
}

}  // namespace

ExitStatus list_modules(const ListModulesArguments& arguments) {
  const ModuleQuery query = query_of(arguments);
  warn_of_unknown_tags(query);
  const Schemas schemas = available_modules(query);
  if (arguments.list_tags) {
    print_tags(schemas, arguments.json);
    return ExitStatus::Done;
  }
  if (arguments.json) {
    print_line(modules_to_json(schemas, false));
    return ExitStatus::Done;
  }
  for (const ModuleSchema* schema : schemas) {
    print_line(fmt::format("{:<25} {:<10} {:<9} {}", schema->name, to_string(schema->category),
                           fmt::to_string(fmt::join(device_names(*schema), ",")),
                           first_sentence(schema->help)));
  }
  return ExitStatus::Done;
}

}  // namespace framelane::cli
