#pragma once

#include <filesystem>
#include <string>

#include "framelane/pipeline.h"
#include "result.h"

namespace framelane::bench {

struct Options {
  std::string input;  ///< A file, or a folder of inputs; empty for generated ones.
  std::string model;  ///< An ONNX file, or a folder with MoveNet; empty to look in `input`.
  int count = 0;      ///< Frames in a timed run. Zero leaves it to the workload.
  int repeats = 5;
  bool peers = true;
  std::string disabled;  ///< As given to --disable; already applied to `run`.
  RunOptions run;        ///< `threads` is set, and `device` is Cpu or Cuda.

  int count_or(int usual) const { return count > 0 ? count : usual; }
  bool on_gpu() const { return run.device == DeviceChoice::Cuda; }
};

using Workload = Result (*)(const Options&);

// Each throws when Framelane itself cannot run the workload.

Result run_photos_on_gpu(const Options& options);
Result run_photos_on_cpu(const Options& options);
Result run_scan_batch(const Options& options);
Result run_scan_with_defaults(const Options& options);
Result run_scan_as_ocrmypdf(const Options& options);
Result run_one_video(const Options& options);
Result run_many_videos(const Options& options);
Result run_video_on_cpu(const Options& options);
Result run_chain(const Options& options);
Result run_hops(const Options& options);
Result run_infer_one_frame(const Options& options);
Result run_infer_batch(const Options& options);
Result run_one_tracker(const Options& options);
Result run_many_trackers(const Options& options);
Result run_tracker_on_cpu(const Options& options);
Result run_one_pose_stream(const Options& options);
Result run_many_pose_streams(const Options& options);
/// One for each pixel format, from the host and with a GPU also from the device.
std::vector<Workload> render_workloads(bool on_gpu);

/// The model that --model, or else --input, names or holds. Empty if there is none.
std::filesystem::path find_model(const Options& options);
bool has_crowd_video(const Options& options);

}  // namespace framelane::bench
