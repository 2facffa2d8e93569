// Video to small RGB frames on the CPU, against the ffmpeg command. Both are whole processes.
#include <fmt/format.h>

#include "contender.h"
#include "video_job.h"

namespace framelane::bench {

Result run_video_on_cpu(const Options& options) {
  const VideoJob job(options, 1, options.count_or(450));
  RunOptions on_cpu = options.run;
  on_cpu.device = DeviceChoice::Cpu;
  Result result{.workload = "video-cpu",
                .title = job.full_title() + ", whole process",
                .hardware = describe_hardware(on_cpu),
                .checks = {job.check("framelane", job.run(job.operations(), on_cpu))}};

  const std::filesystem::path video = job.videos().front();
  const std::string name = video.filename();
  const std::string scale = fmt::format("scale={}:{}", job.expected().width, job.expected().height);
  std::vector<Contender> contenders{framelane_run(
      {"framelane"}, fmt::format("VideoReader path={} ! {} ! StatSink", name, job.operations()),
      options)};
  if (options.peers) {
    contenders.push_back({{"FFmpeg", RowKind::Peer},
                          {{"ffmpeg", "-nostdin", "-v", "error", "-i", name, "-vf", scale,
                            "-pix_fmt", "rgb24", "-f", "null", "-"}}});
  }
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    for (Contender& contender : contenders) {
      contender.run_once(video.parent_path(), static_cast<double>(job.frames()));
    }
  }
  for (const Contender& contender : contenders) result.rows.push_back(contender.row);
  return result;
}

}  // namespace framelane::bench
