#pragma once

#include <optional>

#include "commands.h"
#include "framelane/metrics.h"

namespace framelane::cli {

/// What the --metrics options ask for, and the latency that --stats reports.
class Metrics {
 public:
  /// Before the run. Throws UsageError.
  Metrics(Pipeline& pipeline, const RunArguments& arguments);
  /// After the run. Throws Error.
  void finish();

 private:
  const Pipeline& pipeline_;
  const bool prints_;
  MetricLabels labels_;
  std::optional<MetricsExporter> exporter_;
};

}  // namespace framelane::cli
