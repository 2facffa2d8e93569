// Video from NVDEC to small RGB frames on the device, warm, against FFmpeg's decoding alone.
#include <fmt/format.h>

#include <algorithm>

#include "video_job.h"
#include "warm_runs.h"

namespace framelane::bench {
namespace {

constexpr int kManyStreams = 14;
/// All streams move in step, and eight cores for each of these keep pace with those on NVDEC.
constexpr int kSoftwareStreams = 2;

/// CUDA starts before FFmpeg's own clock does.
CommandLine decode_only(std::span<const std::filesystem::path> videos) {
  CommandLine command{"ffmpeg",     "-nostdin",        "-nostats",
                      "-benchmark", "-init_hw_device", "cuda=gpu"};
  for (const std::filesystem::path& video : videos) {
    // Its default of a thread a core asks for more surfaces than NVDEC has.
    command.insert(command.end(), {"-threads", "4", "-hwaccel", "cuda", "-hwaccel_device", "gpu",
                                   "-hwaccel_output_format", "cuda", "-i", video.string()});
  }
  for (size_t input = 0; input < videos.size(); ++input) {
    command.insert(command.end(), {"-map", fmt::format("{}:v", input), "-f", "null", "-"});
  }
  return command;
}

double longest_reported_time(const std::string& log) {
  constexpr std::string_view kLabel = "rtime=";
  double longest = 0;
  for (size_t at = log.find(kLabel); at != std::string::npos; at = log.find(kLabel, at + 1)) {
    longest = std::max(longest, std::stod(log.substr(at + kLabel.size(), 16)));
  }
  return longest;
}

Row measure_ffmpeg(const std::string& name, const std::vector<CommandLine>& commands,
                   const VideoJob& job, int repeats) {
  Row row{name, RowKind::Peer};
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const Outcome outcome = run_commands(commands);
    if (outcome.status != 0) return {name, RowKind::Peer, {}, outcome.problem()};
    if (outcome.errors.find(" cuda(") == std::string::npos) {
      return {name, RowKind::Peer, {}, "it did not use NVDEC"};
    }
    row.seconds.push_back(longest_reported_time(outcome.errors) /
                          static_cast<double>(job.frames()));
  }
  return row;
}

void add_peers(Result& result, const VideoJob& job, int repeats) {
  const std::vector<std::filesystem::path> videos = job.videos();
  result.rows.push_back(
      measure_ffmpeg("FFmpeg, decoding only", {decode_only(videos)}, job, repeats));
  if (videos.size() == 1) return;
  std::vector<CommandLine> commands;
  commands.reserve(videos.size());
  for (const auto& video : videos) commands.push_back(decode_only({&video, 1}));
  result.rows.push_back(measure_ffmpeg("the same, a process a stream", commands, job, repeats));
}

Result run_videos(int streams, const Options& options) {
  const VideoJob job(options, streams, options.count_or(1500));
  Result result{.workload = "video",
                .title = job.full_title() + " on the device, warm",
                .hardware = describe_hardware(options.run),
                .must = 0.9,
                .aim = 1,
                .aim_counts_variants = true};
  // Without threads the decoder holds no picture back, as for a live source. It also warms up.
  const double latency =
      median(job.run_paced("VideoDecode threads=1 ! " + job.operations(), options.run).latencies);

  VideoJob::Run run =
      job.measure(result.rows.emplace_back(Row{"framelane"}), job.operations(), options);
  result.checks.push_back(job.check("framelane", run));
  Waste waste;
  waste.add(run.timed.report);
  result.checks.push_back({"no raw frame crosses the bus", waste.raw_copies == 0});
  result.figures.push_back({"latency of one frame", latency * 1e3, "ms"});
  waste.add_figures(result);

  const int helpers = std::min(streams, kSoftwareStreams);
  const Row helped{fmt::format("framelane, software_streams={}", helpers), RowKind::Variant};
  const std::string decoder = fmt::format("VideoDecode software_streams={} ! ", helpers);
  run = job.measure(result.rows.emplace_back(helped), decoder + job.operations(), options);
  result.checks.push_back(job.check(helped.name, run));
  if (options.peers) add_peers(result, job, options.repeats);
  return result;
}

}  // namespace

Result run_one_video(const Options& options) { return run_videos(1, options); }

Result run_many_videos(const Options& options) { return run_videos(kManyStreams, options); }

}  // namespace framelane::bench
