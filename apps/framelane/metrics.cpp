#include "metrics.h"

#include <fmt/core.h>

#include "core/log_entry.h"
#include "core/passwords.h"
#include "output.h"

namespace framelane::cli {
namespace {

MetricLabels parse_labels(const std::vector<std::string>& assignments) {
  MetricLabels labels;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw UsageError(
          fmt::format("--metrics-label is '{}'; expected NAME=VALUE", safe_to_quote(assignment)));
    }
    labels[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return labels;
}

/// If the system chose the port, this is the only way to learn it.
void log_address(int port, bool was_chosen) {
  const std::string text = fmt::format("Metrics are at http://127.0.0.1:{}/metrics", port);
  log_entry({.diagnostic = {.severity = Severity::Info, .code = "I_METRICS", .message = text},
             .text = text,
             .shown_as = was_chosen ? Severity::Error : Severity::Info,
             .fields = {{"port", static_cast<uint64_t>(port)}}});
}

}  // namespace

Metrics::Metrics(Pipeline& pipeline, const RunArguments& arguments)
    : pipeline_(pipeline),
      prints_(arguments.metrics.file == "-"),
      labels_(parse_labels(arguments.metrics.labels)) {
  const MetricsArguments& wanted = arguments.metrics;
  if (!arguments.stats_file.empty()) pipeline.measure_latency();
  if (wanted.file.empty() && !wanted.port) {
    if (!labels_.empty()) throw UsageError("--metrics-label needs --metrics or --metrics-port");
    return;
  }
  // Or the files of two shards on one host would hold the same series.
  if (arguments.shard) labels_.emplace("shard", std::to_string(arguments.shard->index));
  MetricsOptions options{
      .file = prints_ ? "" : wanted.file, .port = wanted.port, .labels = labels_};
  if (wanted.interval_seconds) options.interval_seconds = *wanted.interval_seconds;
  try {
    exporter_.emplace(pipeline, options);
  } catch (const Error& error) {
    throw UsageError(error.diagnostic());
  }
  if (wanted.port) log_address(*exporter_->port(), wanted.port == 0);
}

void Metrics::finish() {
  if (exporter_) exporter_->close();
  if (prints_) print_line(to_prometheus(pipeline_, labels_));
}

}  // namespace framelane::cli
