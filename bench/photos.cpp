// The main job on the GPU, warm, in this process.
#include <algorithm>
#include <cstring>

#include "photo_job.h"
#include "replay.h"

namespace framelane::bench {
namespace {

/// What the timed runs did that a warm JPEG-to-JPEG run should never do.
struct Waste {
  uint64_t raw_copies = 0;
  uint64_t allocations = 0;
  uint64_t fell_back = 0;

  void add(const RunReport& report) {
    raw_copies += report.totals[Counter::RawUploads] + report.totals[Counter::RawDownloads];
    allocations += report.device_memory.allocations + report.pinned_memory.allocations;
    for (const StepReport& step : report.steps) fell_back += step.fell_back;
  }
};

Graph reading(const PhotoJob& job, const std::string& rest) {
  Graph graph = parse_line_pipeline("FileReader id=reader ! " + rest);
  graph.apply_override("reader.path=" + (job.folder() / "in").string());
  return graph;
}

Waste measure(Row& row, const PhotoJob& job, const Graph& graph, const Options& options) {
  Waste waste;
  for (int run = 0; run <= options.repeats; ++run) {
    job.clear_output();
    const TimedRun timed = run_timed(graph, options.run);
    if (run == 0) continue;
    row.seconds.push_back(timed.total_seconds / job.count());
    waste.add(timed.report);
  }
  return waste;
}

Waste add_job_row(Result& result, Row row, const PhotoJob& job, const Options& options) {
  Graph graph = reading(job, job.operations() + " ! FileWriter id=writer quality=90");
  graph.apply_override("writer.path=" + (job.folder() / "out/{name}.jpg").string());
  const Waste waste = measure(row, job, graph, options);
  result.checks.push_back(job.check_output(row.name));
  result.rows.push_back(std::move(row));
  return waste;
}

double latency(const PhotoJob& job, const RunOptions& options) {
  const std::string& photo = job.photo();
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

  const Waste waste = add_job_row(result, {"framelane"}, job, options);
  Row floor{"decode alone", RowKind::Floor};
  measure(floor, job, reading(job, "ImageDecode ! StatSink"), options);
  result.figures = {
      {"latency of one frame", latency(job, options.run) * 1e3, "ms"},
      {"raw-pixel copies across the bus", static_cast<double>(waste.raw_copies)},
      {"device and pinned allocations", static_cast<double>(waste.allocations)},
      {"frames that fell back to the CPU", static_cast<double>(waste.fell_back)},
  };
  if (options.run.optimisations.jpeg_engines) {
    Options without = options;
    without.run.optimisations.jpeg_engines = false;
    add_job_row(result, {"framelane without JPEG engines", RowKind::Variant}, job, without);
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
