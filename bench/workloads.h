#pragma once

#include <string>

#include "framelane/pipeline.h"
#include "result.h"

namespace framelane::bench {

struct Options {
  std::string input;  ///< A picture, or a folder of inputs; empty for generated ones.
  int count = 0;      ///< Frames in a timed run. Zero leaves it to the workload.
  int repeats = 5;
  bool peers = true;
  std::string disabled;  ///< As given to --disable; already applied to `run`.
  RunOptions run;        ///< `threads` is set, and `device` is Cpu or Cuda.

  int count_or(int usual) const { return count > 0 ? count : usual; }
  bool on_gpu() const { return run.device == DeviceChoice::Cuda; }
};

// Each throws when Framelane itself cannot run the workload.

Result run_photos_on_gpu(const Options& options);
Result run_photos_on_cpu(const Options& options);
Result run_scan_batch(const Options& options);
Result run_scan_with_defaults(const Options& options);
Result run_scan_as_ocrmypdf(const Options& options);
Result run_chain(const Options& options);
Result run_hops(const Options& options);

}  // namespace framelane::bench
