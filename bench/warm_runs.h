// Timing a FileJob in this process, after one run to warm up.
#pragma once

#include <cstdint>
#include <string>

#include "file_job.h"

namespace framelane::bench {

/// What the timed runs did that a warm JPEG-to-JPEG run should never do.
struct Waste {
  uint64_t raw_copies = 0;
  uint64_t allocations = 0;
  uint64_t fell_back = 0;

  void add(const RunReport& report);
  void add_figures(Result& result) const;
};

/// From the job's inputs, through `operations` in the one-line form, to its outputs.
Graph job_graph(const FileJob& job, const std::string& operations, int quality);
/// Times `graph`, and adds the row and a check of its output to `result`.
Waste add_job_row(Result& result, Row row, const FileJob& job, const Graph& graph,
                  const Options& options);
Row measure_decoding(const FileJob& job, const Options& options);

}  // namespace framelane::bench
