#include <fmt/format.h>

#include <algorithm>

#include "catalog.h"
#include "commands.h"
#include "output.h"

namespace framelane::cli {
namespace {

bool is_wanted(const ModuleSchema& schema, const ListModulesArguments& arguments) {
  const auto has_tag = [&](const std::string& tag) {
    return std::ranges::find(schema.tags, tag) != schema.tags.end();
  };
  return std::ranges::all_of(arguments.tags, has_tag) &&
         std::ranges::none_of(arguments.excluded_tags, has_tag) &&
         (arguments.category.empty() || arguments.category == to_string(schema.category));
}

std::string_view first_sentence(std::string_view text) {
  const size_t stop = text.find(". ");
  return stop == std::string_view::npos ? text : text.substr(0, stop + 1);
}

}  // namespace

ExitStatus list_modules(const ListModulesArguments& arguments) {
  Schemas schemas = available_modules();
  std::erase_if(schemas,
                [&](const ModuleSchema* schema) { return !is_wanted(*schema, arguments); });
  if (arguments.json) {
    print_line(modules_to_json(schemas, false));
    return ExitStatus::Done;
  }
  for (const ModuleSchema* schema : schemas) {
    print_line(fmt::format("{:<20} {:<10} {:<9} {}", schema->name, to_string(schema->category),
                           fmt::to_string(fmt::join(device_names(*schema), ",")),
                           first_sentence(schema->help)));
  }
  return ExitStatus::Done;
}

}  // namespace framelane::cli
