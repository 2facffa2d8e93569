// The verbs of the program. Each returns its exit status, and may throw UsageError or Error.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "framelane/diagnostic.h"
#include "framelane/shard.h"

namespace framelane::cli {

enum class ExitStatus { Done = 0, InvalidPipeline = 1, UnpaperFailed = 1, Failed = 2, Usage = 3 };

class UsageError : public std::runtime_error {
 public:
  explicit UsageError(const std::string& message)
      : std::runtime_error(message), diagnostic_{.message = message} {}
  explicit UsageError(const Diagnostic& diagnostic)
      : std::runtime_error(to_string(diagnostic)), diagnostic_(diagnostic) {}
  const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

struct PipelineArguments {
  std::vector<std::string> words;  ///< A file, a line, or a line that the shell has split.
  std::vector<std::string> overrides;
  std::vector<std::string> disabled;
  std::string manifest_file;  ///< For every module that names none of its own.
  bool strict = false;
  bool optimize = false;
};

struct MetricsArguments {
  std::string file;
  std::optional<int> port;
  std::optional<double> interval_seconds;
  std::vector<std::string> labels;  ///< Each is NAME=VALUE.
};

struct RunArguments {
  PipelineArguments pipeline;
  std::string device = "auto";
  int threads = 0;
  int streams = 0;
  std::optional<uint64_t> frames;
  std::optional<Shard> shard;
  bool resume = false;
  std::optional<int> gpu;
  std::string stats_file;
  std::string trace_file;
  std::string control_file;
  bool verbose = false;
  bool quiet = false;
  bool has_window = false;  ///< Which takes the place of the progress bar.
  MetricsArguments metrics;
};

struct PlanArguments {
  PipelineArguments pipeline;
  std::string target;  ///< Empty for this machine.
  std::optional<int> gpu;
  bool json = false;
  bool dot = false;
  bool manifest = false;
  bool verbose = false;
};

struct ValidateArguments {
  PipelineArguments pipeline;
  bool json = false;
  bool verbose = false;
};

struct ListModulesArguments {
  std::vector<std::string> tags;
  std::vector<std::string> excluded_tags;
  std::string category;
  std::string backend;
  bool list_tags = false;
  bool json = false;
};

struct DescribeArguments {
  std::string type;
  bool all = false;
  bool json = false;
};

struct SchemaArguments {
  bool strict = false;
};

struct CompletionArguments {
  std::string shell;
};

ExitStatus run(const RunArguments& arguments);
ExitStatus plan(const PlanArguments& arguments);
ExitStatus validate(const ValidateArguments& arguments);
ExitStatus list_modules(const ListModulesArguments& arguments);
ExitStatus describe(const DescribeArguments& arguments);
ExitStatus print_schema(const SchemaArguments& arguments);
ExitStatus print_completion_script(const CompletionArguments& arguments);
ExitStatus doctor();
/// Reports its own errors.
ExitStatus run_as_unpaper(const std::vector<std::string>& words);
/// Becomes the benchmark program; or under JSON logs waits for it, to capture its messages.
ExitStatus bench(std::span<char*> arguments);

}  // namespace framelane::cli
