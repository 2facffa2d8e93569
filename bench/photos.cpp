// The main job on the GPU, warm, in this process.
#include <algorithm>
#include <cstring>

#include "photo_job.h"
#include "replay.h"
#include "warm_runs.h"

namespace framelane::bench {
namespace {

double latency(const PhotoJob& job, const RunOptions& options) {
  const std::string& photo = job.jpeg();
  const Payload payload = Payload::allocate(EncodedFormat{"jpeg", photo.size()}, host_pool());
  std::memcpy(payload.bytes().data(), photo.data(), photo.size());
  const auto jpeg_pin = [](const char* name) {
    return Pin{
        .name = name, .kinds = {FrameKind::Encoded}, .codec = "jpeg", .memory = PinMemory::Host};
  };
  Replay replay{
      .payloads = {payload},
      .facts = {.width = job.expected().width * 2,
                .height = job.expected().height * 2,
                .codec = "jpeg"},
      .source = jpeg_pin("output"),
      .operations = job.operations(),
      .sink = jpeg_pin("input"),
  };
  replay.sink.codec_properties.set("quality", int64_t{90});
  return replay.latency(std::min(job.count(), 100), options);
}

struct PythonPeer {
  Row row;
  std::string module;
  std::string script;
  int most_files = 0;  ///< Enough for a steady rate; more would only take longer.
};

Row measure_peer(PythonPeer peer, const PhotoJob& job, const Options& options) {
  const auto python = python_with(peer.module);
  if (!python) {
    peer.row.note = "not installed";
    return peer.row;
  }
  const int count = std::min(job.count(), peer.most_files);
  job.clear_output();
  Row row =
      run_self_timed_peer(peer.row,
                          {*python, peer_script(peer.script), std::to_string(count),
                           std::to_string(options.run.threads), std::to_string(options.repeats)},
                          count, job.folder());
  job.judge_peer(row, count);
  return row;
}

}  // namespace

Result run_photos_on_gpu(const Options& options) {
  const PhotoJob job(options.input, options.count_or(10'000));
  Result result{.workload = "photos",
                .title = job.title() + ", warm",
                .hardware = describe_hardware(options.run),
                .must = 2,
                .aim = 3};

  const Graph graph = job_graph(job, job.operations(), 90);
  const Waste waste = add_job_row(result, {"framelane"}, job, graph, options);
  const Row floor = measure_decoding(job, options);
  result.figures = {{"latency of one frame", latency(job, options.run) * 1e3, "ms"}};
  waste.add_figures(result);
  if (options.run.optimisations.jpeg_engines) {
    Options without = options;
    without.run.optimisations.jpeg_engines = false;
    add_job_row(result, {"framelane without JPEG engines", RowKind::Variant}, job, graph, without);
  }
  if (options.peers) {
    result.rows.push_back(measure_peer(
        {{"torchvision on CUDA", RowKind::Peer}, "torchvision", "photos_torchvision.py", 5000}, job,
        options));
    result.rows.push_back(measure_peer(
        {{"OpenCV on the CPU", RowKind::Context}, "cv2", "photos_opencv.py", 1000}, job, options));
  }
  result.rows.push_back(floor);
  return result;
}

}  // namespace framelane::bench
