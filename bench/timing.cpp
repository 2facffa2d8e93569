#include "timing.h"

#include <fmt/format.h>

#include <fstream>
#include <stdexcept>

namespace framelane::bench {
namespace {

void throw_first_error(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Severity::Error) throw std::runtime_error(to_string(diagnostic));
  }
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "the CPU";
}

}  // namespace

TimedRun run_timed(const Graph& graph, const RunOptions& options) {
  const Stopwatch total;
  Pipeline pipeline(graph, options);
  throw_first_error(pipeline.plan().issues);
  const Stopwatch run;
  TimedRun timed{pipeline.run(), run.seconds(), total.seconds()};
  throw_first_error(timed.report.diagnostics);
  return timed;
}

std::string describe_hardware(const RunOptions& options) {
  const bool gpu = options.device == DeviceChoice::Cuda;
  return fmt::format("{}{}, {} threads", gpu ? open_cuda_device().name() + " and " : "",
                     processor_name(), options.threads);
}

}  // namespace framelane::bench
