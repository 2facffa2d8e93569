// From compressed video to tracked poses on the host, warm.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "framelane/detections.h"
#include "video_set.h"
#include "warm_runs.h"

namespace framelane::bench {
namespace {

namespace fs = std::filesystem;

constexpr int kManyStreams = 14;
constexpr const char* kOtherModel = "yolo11n_pose_int8_qdq.onnx";
constexpr uint64_t kCheckedFrames = 12;
/// People near a threshold come and go with FP16's rounding.
constexpr double kLeastAgreement = 0.85;

struct Contestant {
  Row row;
  fs::path model;
  std::string size;

  /// The model has a plain name in the scratch folder, since its own may be any text.
  std::string modules(const fs::path& folder) const {
    const fs::path link = folder / (row.kind == RowKind::Ours ? "first.onnx" : "second.onnx");
    if (!fs::is_symlink(link)) fs::create_symlink(fs::absolute(model), link);
    return fmt::format("Detect model=\"{}\" {} ! Track", link.string(), size);
  }
};

bool is_same_box(const kernel::Detection& a, const kernel::Detection& b) {
  const float apart = std::max(
      {std::abs(a.x1 - b.x1), std::abs(a.y1 - b.y1), std::abs(a.x2 - b.x2), std::abs(a.y2 - b.y2)});
  return apart <= (a.y2 - a.y1) / 10;
}

/// The share of both sides' tracks that the other side has too. Unset if there are none.
std::optional<double> agreement(const std::vector<Frame>& ours,
                                const std::vector<Frame>& expected) {
  int both = 0;
  int total = 0;
  for (size_t index = 0; index < std::min(ours.size(), expected.size()); ++index) {
    const kernel::DetectionList found = detections_in(ours[index]->payload);
    const kernel::DetectionList wanted = detections_in(expected[index]->payload);
    total += static_cast<int>(found.count() + wanted.count());
    for (unsigned place = 0; place < wanted.count(); ++place) {
      unsigned other = 0;
      while (other < found.count() && !is_same_box(wanted[place], found[other])) ++other;
      both += other < found.count() ? 2 : 0;
    }
  }
  return total > 0 ? std::optional(1.0 * both / total) : std::nullopt;
}

/// Only a variant may find nobody: people can be too small for a model of fixed size.
Check check_tracks(const Row& row, const VideoSet& videos, const std::string& modules,
                   const VideoSet::Run& run, const Options& options) {
  RunOptions plain{
      .device = DeviceChoice::Cpu, .threads = options.run.threads, .frame_limit = kCheckedFrames};
  plain.optimisations.disable("fusion,batching,inlining");
  const auto share = agreement(run.first_frames, videos.run_first(modules, plain).first_frames);
  const std::string finding =
      share
          ? fmt::format("share {:.0f}% of their tracks with a plain run on the CPU (at least {}%)",
                        *share * 100, kLeastAgreement * 100)
          : "have no tracks, here or in a plain run on the CPU";
  const bool agrees = share ? *share >= kLeastAgreement : row.kind == RowKind::Variant;
  return {fmt::format("{}: {} of {} frames in order; the first {} {}", row.name,
                      run.frames_in_order, videos.frames(), kCheckedFrames, finding),
          run.frames_in_order == videos.frames() && agrees};
}

void add_device_figures(Result& result, const VideoSet& videos, const RunReport& report) {
  Waste waste;
  waste.add(report);
  const auto per_frame = [&](Counter counter) {
    return static_cast<double>(report.totals[counter]) / static_cast<double>(videos.frames());
  };
  result.figures.push_back({"syncs a frame", per_frame(Counter::Syncs)});
  result.figures.push_back({"graph launches a frame", per_frame(Counter::GraphLaunches)});
  waste.add_figures(result);
  result.checks.push_back({"no raw frame crosses the bus, and there is at most one sync a frame",
                           waste.raw_copies == 0 && per_frame(Counter::Syncs) <= 1});
}

Result run_poses(const Options& options, int streams, double must, double aim) {
  const fs::path model = find_model(options);
  if (model.empty() || !has_crowd_video(options)) {
    throw std::runtime_error(
        "pose needs --input, a video of people or a folder with crowd.mp4, and --model");
  }
  const VideoSet videos(options, "crowd.mp4", streams,
                        options.count_or(options.on_gpu() ? 3000 : 50),
                        {.kinds = {FrameKind::Records}, .memory = PinMemory::Host}, kCheckedFrames);
  Result result{.workload = "pose",
                .title = fmt::format("{} -> {} at 1024x576 -> tracks on the host", videos.title(),
                                     model.stem().string()),
                .hardware = describe_hardware(options.run),
                .must = must,
                .aim = aim,
                .targets_are_absolute = options.on_gpu()};
  std::vector<Contestant> contestants{{{"framelane"}, model, "width=1024 height=576"}};
  if (const fs::path other = model.parent_path() / kOtherModel; fs::exists(other)) {
    contestants.push_back({{"with YOLO11n-pose at 640x640", RowKind::Variant}, other});
  }
  for (Contestant& contestant : contestants) {
    const std::string modules = contestant.modules(videos.folder());
    const bool is_judged = contestant.row.kind == RowKind::Ours;
    if (options.on_gpu()) {
      // It also compiles the kernels.
      const auto paced = videos.run_paced("VideoDecode threads=1 ! " + modules, options.run);
      if (is_judged) {
        result.figures.push_back({"latency of one frame", median(paced.latencies) * 1e3, "ms"});
      }
    }
    const VideoSet::Run run = videos.measure(contestant.row, modules, options);
    const kernel::DetectionList last = detections_in(run.first_frames.back()->payload);
    contestant.row.note = fmt::format("{} people", last.count());
    result.rows.push_back(contestant.row);
    result.checks.push_back(check_tracks(contestant.row, videos, modules, run, options));
    if (is_judged && options.on_gpu()) add_device_figures(result, videos, run.timed.report);
  }
  return result;
}

}  // namespace

bool has_crowd_video(const Options& options) {
  const fs::path input = options.input;
  return fs::is_regular_file(fs::is_directory(input) ? input / "crowd.mp4" : input);
}

Result run_one_pose_stream(const Options& options) { return run_poses(options, 1, 500, 1000); }

Result run_many_pose_streams(const Options& options) {
  return run_poses(options, kManyStreams, 1000, 2500);
}

}  // namespace framelane::bench
