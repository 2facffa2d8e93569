#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "core/error_text.h"
#include "core/text.h"
#include "framelane/graph.h"
#include "graph/text.h"

namespace framelane {
namespace {

bool names_file(const std::string& argument) {
  std::error_code ignored;
  const auto status = std::filesystem::status(argument, ignored);
  if (std::filesystem::is_regular_file(status) || std::filesystem::is_fifo(status)) return true;
  if (argument.find_first_of(" \t\r\n!=") != std::string::npos) return false;
  return lower_case(argument).ends_with(".json") || argument.find('/') != std::string::npos;
}

Graph unreadable(const std::string& file, int error) {
  return {.diagnostics = {{Severity::Error,
                           "E010",
                           {.file = file},
                           "cannot read the pipeline file: " + error_text(error),
                           "Give the path of a JSON file, or a line such as "
                           "'FileReader path=in/ ! FileWriter path=out/{name}.png'."}}};
}

Graph load_file(const std::string& path) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) return unreadable(path, errno);
  std::string text;
  std::array<char, 16384> block{};
  // Reading stops just past the limit, which the parser then reports: a pipe may never end.
  while (text.size() <= kMaxPipelineBytes && std::feof(file.get()) == 0) {
    const size_t size = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) return unreadable(path, errno);
    text.append(block.data(), size);
  }
  return parse_json_pipeline(text, path);
}

}  // namespace

Graph load_pipeline(const std::string& argument) {
  return names_file(argument) ? load_file(argument) : parse_line_pipeline(argument);
}

}  // namespace framelane
