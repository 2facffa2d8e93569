#include "video_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "core/text.h"
#include "file_job.h"
#include "framelane/registry.h"
#include "landscape.h"

namespace framelane::bench {
namespace {

namespace fs = std::filesystem;

constexpr int kPaintedFrames = 150;
constexpr uint64_t kPacedFrames = 45;

/// What the two modules of our own share during one run.
struct Watch {
  Pin sink;
  size_t kept = 0;
  bool times_frames = false;
  Stopwatch clock;
  std::atomic<double> latest_packet = 0;
  std::map<uint32_t, Frame> last_frames;
  VideoSet::Run run;
};

class PacketClock final : public Step {
 public:
  explicit PacketClock(Watch& watch) : watch_(watch) {}
  StepTraits traits() const override { return {.cheap = true}; }
  void process(Frame frame, StepContext& context) override {
    watch_.latest_packet = watch_.clock.seconds();
    context.emit(std::move(frame));
  }

 private:
  Watch& watch_;
};

class FrameJudge final : public Step {
 public:
  explicit FrameJudge(Watch& watch) : watch_(watch) {}
  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }
  void process(Frame frame, StepContext& /*context*/) override {
    if (watch_.times_frames) {
      if (const auto& ready = frame->payload.buffer->ready()) ready->wait();
      watch_.run.latencies.push_back(watch_.clock.seconds() - watch_.latest_packet);
    }
    Frame& last = watch_.last_frames[frame->info.stream];
    const bool follows = last ? frame->info.index == last->info.index + 1 &&
                                    frame->info.timestamp_ns > last->info.timestamp_ns
                              : frame->info.index == 0;
    watch_.run.frames_in_order += follows ? 1 : 0;
    if (frame->info.stream == 0 && watch_.run.first_frames.size() < watch_.kept) {
      watch_.run.first_frames.push_back(frame);
    }
    last = std::move(frame);
  }

 private:
  Watch& watch_;
};

/// `line` has the ids `reader` and perhaps `writer`, whose paths may be any text.
Graph with_paths(const std::string& line, const fs::path& from, const fs::path& to = {}) {
  Graph graph = parse_line_pipeline(line);
  graph.apply_override("reader.path=" + from.string());
  if (!to.empty()) graph.apply_override("writer.path=" + to.string());
  return graph;
}

VideoSet::Run watch_run(const Graph& graph, RunOptions options, Watch watch) {
  watch.sink.name = "input";
  Registry registry;
  registry.add_folder(Registry::family_folder());
  registry.add({
      .name = "PacketClock",
      .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Encoded}}},
               .outputs = {{.name = "output"}}},
      .create = [&](const StepSetup&) { return make_stages(std::make_unique<PacketClock>(watch)); },
  });
  registry.add({
      .name = "FrameJudge",
      .category = Category::Sink,
      .pins = {.inputs = {watch.sink}},
      .create = [&](const StepSetup&) { return make_stages(std::make_unique<FrameJudge>(watch)); },
  });
  options.registry = &registry;
  watch.run.timed = run_timed(graph, options);
  for (auto& [stream, frame] : watch.last_frames) watch.run.last_frames.push_back(std::move(frame));
  if (watch.run.last_frames.empty()) throw std::runtime_error("no frame reached the sink");
  return std::move(watch.run);
}

/// A pan over a painted landscape, at 5 Mbit/s.
fs::path paint_clip(const fs::path& folder, int frames, const RunOptions& on_cpu) {
  Picture picture = paint_landscape(1, 2);
  fs::create_directory(folder / "painted");
  for (int frame = 0; frame < frames; ++frame) {
    std::rotate(picture.at(0, 0), picture.at(4, 0), picture.at(0, 0) + picture.samples.size());
    write_file(folder / fmt::format("painted/{}.jpg", frame), encode_jpeg(picture));
  }
  run_timed(with_paths("FileReader id=reader ! Convert format=yuv420p matrix=bt709 range=limited ! "
                       "VideoWriter id=writer codec=h264 bitrate=5000",
                       folder / "painted", folder / "painted.mp4"),
            on_cpu);
  return folder / "painted.mp4";
}

}  // namespace

VideoSet::VideoSet(const Options& options, const std::string& clip_name, int streams, int frames,
                   Pin sink, size_t kept)
    : scratch_(uintmax_t{1} << 30), streams_(streams), sink_(std::move(sink)), kept_(kept) {
  const RunOptions on_cpu{.device = DeviceChoice::Cpu, .threads = options.run.threads};
  const fs::path clip = options.input.empty()
                            ? paint_clip(scratch_.path(), std::min(frames, kPaintedFrames), on_cpu)
                            : input_file(options.input, clip_name);
  const Run once = watch_run(with_paths("VideoReader id=reader ! FrameJudge", clip), on_cpu,
                             {{.kinds = {FrameKind::Image}}});
  last_picture_ = once.last_frames.front()->payload;

  // One long file, since a decoder that is sent round a loop starts anew each time.
  const uint64_t length = once.last_frames.front()->info.index + 1;
  const uint64_t rounds = (frames + length - 1) / length;
  frames_ = rounds * length * streams;
  const std::vector<fs::path> files = videos();
  run_timed(
      with_paths(
          fmt::format("VideoReader id=reader audio=false loop={} ! VideoWriter id=writer", rounds),
          clip, files.front()),
      on_cpu);
  for (size_t copy = 1; copy < files.size(); ++copy)
    fs::create_hard_link(files.front(), files[copy]);
}

std::vector<fs::path> VideoSet::videos() const {
  std::vector<fs::path> files(streams_);
  for (int stream = 0; stream < streams_; ++stream) {
    files[stream] = scratch_.path() / fmt::format("in/{}.mp4", stream);
  }
  return files;
}

std::string VideoSet::title() const {
  const ImageFormat format = last_picture_.image().format;
  return fmt::format("{} of {} frames, {}x{}", count_of(streams_, "stream"), frames_ / streams_,
                     format.width, format.height);
}

VideoSet::Run VideoSet::run(const std::string& modules, const RunOptions& options) const {
  return watch_run(with_paths(fmt::format("VideoReader id=reader streams={} ! {} ! FrameJudge",
                                          streams_, modules),
                              scratch_.path() / "in"),
                   options, {sink_, kept_});
}

VideoSet::Run VideoSet::measure(Row& row, const std::string& modules,
                                const Options& options) const {
  Run last;
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    last = run(modules, options.run);
    row.seconds.push_back(last.timed.total_seconds / static_cast<double>(frames_));
  }
  return last;
}

VideoSet::Run VideoSet::run_first(const std::string& modules, const RunOptions& options) const {
  return watch_run(
      with_paths("VideoReader id=reader ! " + modules + " ! FrameJudge", videos().front()), options,
      {sink_, kept_});
}

VideoSet::Run VideoSet::run_paced(const std::string& modules, RunOptions options) const {
  const Graph graph =
      with_paths("VideoReader id=reader realtime=true ! PacketClock ! " + modules + " ! FrameJudge",
                 videos().front());
  // Frames would queue up while the kernels compile, so a short run goes first.
  options.frame_limit = 2;
  watch_run(graph, options, {sink_, kept_, true});
  options.frame_limit = kPacedFrames;
  return watch_run(graph, options, {sink_, kept_, true});
}

}  // namespace framelane::bench
