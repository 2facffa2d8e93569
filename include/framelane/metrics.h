// A pipeline's figures for Prometheus. docs/operations.md lists the metrics.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "framelane/pipeline.h"

namespace framelane {

/// By name. They are put on every series, beside `pipeline`, whose value they may replace.
using MetricLabels = std::map<std::string, std::string>;

/// The figures so far, in the text format. Throws Error for a label that cannot be used.
std::string to_prometheus(const Pipeline& pipeline, const MetricLabels& labels = {});

struct MetricsOptions {
  /// Replaced whole at the start, at each interval and at the end. Empty for none.
  std::string file;
  double interval_seconds = 5;  ///< From 0.01 to 86,400.
  /// Serves /metrics on 127.0.0.1. Zero takes any free port.
  std::optional<int> port;
  MetricLabels labels;
};

/// Publishes a pipeline's metrics from threads of its own. Make it before Pipeline::run().
class MetricsExporter {
 public:
  /// Has `pipeline`, which must outlive it, measure latency. Throws Error for a bad option, a port
  /// that is taken, or a file that cannot be written or is one of the pipeline's inputs.
  MetricsExporter(Pipeline& pipeline, const MetricsOptions& options);
  /// As close(), but a failure is only logged.
  ~MetricsExporter();
  MetricsExporter(const MetricsExporter&) = delete;
  MetricsExporter& operator=(const MetricsExporter&) = delete;

  /// The port that it serves, if any.
  std::optional<int> port() const;
  /// Frees the port and writes the file for the last time. Throws Error. Later calls do nothing.
  void close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace framelane
