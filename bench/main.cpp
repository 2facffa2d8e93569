#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "workloads.h"

namespace framelane::bench {
namespace {

constexpr int kFailed = 2;
constexpr int kUsage = 3;

struct Request {
  std::string workload;
  std::string device;
  bool json = false;
  Options options;
};

void declare_arguments(CLI::App& app, Request& request) {
  Options& options = request.options;
  app.add_option("workload", request.workload, "Without one, all that can run here")
      ->check(CLI::IsMember({"photos", "photos-cpu", "scan", "scan-cpu", "video", "video-cpu",
                             "chain", "hops", "infer", "track", "track-cpu", "pose", "render"}));
  app.add_option("--input", options.input,
                 "A file, or a folder with photo.jpg, page.jpg, street.mp4 and crowd.mp4")
      ->check(CLI::ExistingPath);
  app.add_option("--model", options.model,
                 "For infer and pose: an ONNX file, or a folder with MoveNet; by default --input")
      ->check(CLI::ExistingPath);
  app.add_option("--count", options.count, "Frames in a timed run")
      ->check(CLI::Range(1, 100'000'000));
  app.add_option("--repeats", options.repeats, "Timed runs")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--threads", options.run.threads, "For Framelane and its peers alike")
      ->check(CLI::Range(1, RunOptions::kMostThreads));
  app.add_option("--streams", options.run.streams, "Device streams")
      ->check(CLI::Range(1, RunOptions::kMostStreams));
  app.add_option("--disable", options.disabled,
                 "Optimisations to switch off, such as fusion,graphs");
  app.add_flag("!--no-peers", options.peers, "Measure Framelane alone");
  app.add_option("--device", request.device, "By default, cuda where there is a GPU")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_flag("--json", request.json, "Print JSON in place of tables");
}

/// Throws Error if the request needs a GPU and there is none.
DeviceChoice choose_device(const Request& request) {
  if (request.device == "cpu" || request.workload == "hops" || request.workload.ends_with("-cpu")) {
    return DeviceChoice::Cpu;
  }
  try {
    open_cuda_device();
    return DeviceChoice::Cuda;
  } catch (const Error& error) {
    if (request.device == "cuda" || request.workload == "chain" || request.workload == "infer")
      throw;
    fmt::print(stderr, "Leaving out the GPU workloads: {}\n", error.diagnostic().message);
    return DeviceChoice::Cpu;
  }
}

std::vector<Workload> choose_workloads(const std::string& name, const Options& options) {
  const bool on_gpu = options.on_gpu();
  if (name == "photos") return {on_gpu ? run_photos_on_gpu : run_photos_on_cpu};
  if (name == "photos-cpu") return {run_photos_on_cpu};
  if (name == "chain") return {run_chain};
  if (name == "infer") return {run_infer_one_frame, run_infer_batch};
  if (name == "render") return render_workloads(on_gpu);
  if (name == "hops") return {run_hops};
  if (name == "scan-cpu") return {run_scan_with_defaults, run_scan_as_ocrmypdf};
  if (name == "scan" && on_gpu) return {run_scan_batch};
  if (name == "scan") return {run_scan_with_defaults, run_scan_as_ocrmypdf, run_scan_batch};
  if (name == "video" && on_gpu) return {run_one_video, run_many_videos};
  if (name == "video" || name == "video-cpu") return {run_video_on_cpu};
  if (name == "track" && on_gpu) return {run_one_tracker, run_many_trackers, run_tracker_on_cpu};
  if (name == "track" || name == "track-cpu") return {run_tracker_on_cpu};
  if (name == "pose" && on_gpu) return {run_one_pose_stream, run_many_pose_streams};
  if (name == "pose") return {run_one_pose_stream};
  std::vector<Workload> all{run_photos_on_cpu, run_scan_with_defaults, run_scan_as_ocrmypdf,
                            run_scan_batch,    run_video_on_cpu,       run_tracker_on_cpu,
                            run_hops};
  if (!on_gpu) return all;
  all.insert(all.begin(), {run_photos_on_gpu, run_chain, run_one_video, run_many_videos,
                           run_one_tracker, run_many_trackers});
  for (const Workload workload : render_workloads(true)) all.push_back(workload);
  if (find_model(options).empty()) return all;
  all.insert(all.end(), {run_infer_one_frame, run_infer_batch});
  if (std::filesystem::is_directory(options.input) && has_crowd_video(options))
    all.insert(all.end(), {run_one_pose_stream, run_many_pose_streams});
  return all;
}

/// A workload that fails does not stop the rest.
int run_workloads(const Request& request) {
  std::vector<Result> results;
  int status = 0;
  for (const Workload workload : choose_workloads(request.workload, request.options)) {
    try {
      results.push_back(workload(request.options));
      if (!results.back().is_correct()) status = kFailed;
      if (!request.json) fmt::print("{}\n", to_text(results.back()));
      std::fflush(stdout);
    } catch (const std::exception& error) {
      fmt::print(stderr, "framelane bench: {}\n", error.what());
      status = kFailed;
    }
  }
  if (request.json) fmt::print("{}", to_json(results));
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Measures Framelane beside its peers, and checks its output.", "framelane bench");
  Request request;
  RunOptions& engine = request.options.run;
  engine.threads = available_cores();
  declare_arguments(app, request);
  try {
    app.parse(argc, argv);
    if (!request.options.disabled.empty()) engine.optimisations.disable(request.options.disabled);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", to_string(error.diagnostic()));
    return kUsage;
  }
  try {
    engine.device = choose_device(request);
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", to_string(error.diagnostic()));
    return kFailed;
  }
  return run_workloads(request);
}

}  // namespace
}  // namespace framelane::bench

int main(int argc, char** argv) { return framelane::bench::run(argc, argv); }
