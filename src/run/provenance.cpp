#include "run/provenance.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "core/digest.h"
#include "core/file_stamp.h"

namespace framelane::run {
namespace {

/// With its length, so that neighbours cannot run together.
std::string delimited(std::string_view text) { return fmt::format("{}:{}", text.size(), text); }

}  // namespace

std::string pipeline_digest(const Graph& graph, const std::set<std::string>& movable) {
  std::string text;
  std::map<std::string, size_t> numbers;
  for (const GraphModule& module : graph.modules) {
    numbers.emplace(module.id, numbers.size());
    std::map<std::string, std::string> values;  // The last word on a property counts.
    for (const GraphProperty& property : module.properties) {
      values[property.name] = to_string(property.value);
    }
    if (movable.contains(module.id)) values.erase("path");
    text += delimited(module.type);
    for (const auto& [name, value] : values) text += delimited(name) + delimited(value);
    text += '\n';
  }
  for (const GraphConnection& link : graph.connections) {
    text += fmt::format("{} {} {} {} {}\n", numbers[link.from], delimited(link.from_pin),
                        numbers[link.to], delimited(link.to_pin), link.sieve);
  }
  return digest(text);
}

Provenance provenance_of(const InputFile& input, const std::string& pipeline) {
  std::string text = pipeline;
  int64_t newest = 0;
  const Source* previous = nullptr;
  for (const FrameData& frame : input.frames) {
    const Source* file = frame.info.source.get();
    if (file == previous) continue;  // A further page.
    previous = file;
    struct stat status {};
    stat(file->path.c_str(), &status);  // One that has gone fails when it is read.
    newest = std::max<int64_t>(newest, status.st_mtime);
    // In whole seconds, which is all that some copies keep.
    text += fmt::format("{}{}{} {} {}\n", delimited(file->folder), delimited(file->name),
                        delimited(file->extension), status.st_size, status.st_mtime);
  }
  return {digest(text), newest};
}

Standing standing_of(const std::string& output, const Provenance& wanted) {
  struct stat status {};
  if (stat(output.c_str(), &status) != 0) return Standing::Missing;
  const std::string stamp = read_stamp(output);
  if (stamp == kIncompleteStamp) return Standing::Incomplete;
  const bool is_current =
      stamp.empty() ? status.st_mtime >= wanted.modified_seconds : stamp == wanted.stamp;
  return is_current ? Standing::Current : Standing::Outdated;
}

}  // namespace framelane::run
