// The main job on the CPU. Every contender is timed as whole processes, start-up included.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "contender.h"
#include "photo_job.h"
#include "timing.h"

namespace framelane::bench {
namespace {

CommandLine words(const std::string& line) {
  CommandLine command{""};
  for (const char letter : line) {
    if (letter == ' ') {
      command.emplace_back();
    } else {
      command.back() += letter;
    }
  }
  return command;
}

/// For programs that decode JPEG on one thread: a process a core, each with its share of files.
Contender sharded(Row row, int count, int threads,
                  const std::function<std::string(int first, int files)>& line) {
  Contender contender{std::move(row)};
  const int64_t shards = std::min(count, threads);
  for (int shard = 0; shard < shards; ++shard) {
    const int first = int64_t{count} * shard / shards;
    const int end = int64_t{count} * (shard + 1) / shards;
    contender.commands.push_back(words(line(first, end - first)));
  }
  return contender;
}

Contender ffmpeg(const PhotoJob& job, int threads) {
  // Two 3x3 binomial blurs make the 5x5 one, and only that size has SIMD code.
  constexpr std::string_view kFilters =
      "convolution=0m=1|2|1|2|4|2|1|2|1:0rdiv=0.0625,"
      "convolution=0m=1|2|1|2|4|2|1|2|1:0rdiv=0.0625,"
      "lutyuv=y=val*1.2+9.5:u=(val-128)*1.2+128.5:v=(val-128)*1.2+128.5";
  return sharded({"FFmpeg", RowKind::Peer}, job.count(), threads, [&](int first, int files) {
    return fmt::format(
        "ffmpeg -v error -nostdin -threads 1 -filter_threads 1 -lowres 1 -start_number {0} "
        "-i in/%06d.jpg -frames:v {1} -vf {2} -threads 1 -q:v 2 -huffman default "
        "-start_number {0} out/%06d.jpg",
        first, files, kFilters);
  });
}

Contender gstreamer(const PhotoJob& job, int threads) {
  return sharded({"GStreamer", RowKind::Peer, {}, "no blur"}, job.count(), threads,
                 [&](int first, int files) {
                   return fmt::format(
                       "gst-launch-1.0 -q multifilesrc location=in/%06d.jpg index={0} "
                       "num-buffers={1} caps=image/jpeg,framerate=30/1 ! jpegdec ! videoscale ! "
                       "video/x-raw,width={2},height={3} ! "
                       "videobalance contrast=1.2 brightness=0.048 saturation=1.2 ! "
                       "jpegenc quality=90 ! multifilesink location=out/%06d.jpg index={0}",
                       first, files, job.expected().width, job.expected().height);
                 });
}

Contender python(const std::string& name, const std::string& module, const std::string& script,
                 const PhotoJob& job, int threads) {
  const auto interpreter = python_with(module);
  if (!interpreter) return {{name, RowKind::Peer, {}, "not installed"}};
  return {
      {name, RowKind::Peer},
      {{*interpreter, peer_script(script), std::to_string(job.count()), std::to_string(threads)}}};
}

}  // namespace

Result run_photos_on_cpu(const Options& options) {
  const PhotoJob job(options.input, options.count_or(200));
  Result result{.workload = "photos-cpu",
                .title = job.title() + ", whole process",
                .hardware = describe_hardware({.threads = options.run.threads}),
                .must = 1.2,
                .aim = 2};

  std::vector<Contender> contenders{framelane_run(
      {"framelane"},
      "FileReader path=in/ ! " + job.operations() + " ! FileWriter path=out/{name}.jpg quality=90",
      options)};
  if (options.peers) {
    const int threads = options.run.threads;
    contenders.push_back(ffmpeg(job, threads));
    contenders.push_back(gstreamer(job, threads));
    contenders.push_back(python("libvips", "pyvips", "photos_vips.py", job, threads));
    contenders.push_back(python("OpenCV", "cv2", "photos_opencv.py", job, threads));
  }
  contenders.push_back(framelane_run({"decode alone", RowKind::Floor, {}, "at full size"},
                                     "FileReader path=in/ ! ImageDecode ! StatSink", options));

  // Taking turns spreads a busy machine's noise over everyone.
  for (int run = 1; run <= options.repeats; ++run) {
    for (Contender& contender : contenders) {
      job.clear_output();
      contender.run_once(job.folder(), job.count());
      if (run < options.repeats) continue;
      Row& row = contender.row;
      if (row.kind == RowKind::Ours) result.checks.push_back(job.check_output(row.name));
      if (row.kind == RowKind::Peer) job.judge_peer(row, job.count());
      result.rows.push_back(row);
    }
  }
  return result;
}

}  // namespace framelane::bench
