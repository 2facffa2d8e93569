// Many scanned pages from JPEG to JPEG, warm, in this process.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/text.h"
#include "scanned_page.h"
#include "timing.h"
#include "warm_runs.h"

namespace framelane::bench {
namespace {

constexpr int kQuality = 85;
constexpr double kLeastGainOfEightStreams = 3.5;
/// The CPU path is only shown for scale, and needs fewer pages for a steady rate.
constexpr int kPagesOnCpu = 200;

std::string load_page(const std::string& input) {
  if (input.empty()) return encode_jpeg(paint_scanned_page(), kQuality, true);
  const std::filesystem::path file = input_file(input, "page.jpg");
  std::string page = read_file(file);
  if (!page.starts_with("\xFF\xD8")) throw std::runtime_error(file.string() + " is no JPEG");
  return page;
}

/// The CPU's stages, which are tested against unpaper. The codecs are those
/// of `options`, since a level's difference in decoding can move a mask.
void expect_cpu_result(FileJob& job, RunOptions options) {
  const Graph graph = job_graph(job, "ScanClean device=cpu", kQuality);
  options.frame_limit = 1;
  job.clear_output();
  run_timed(graph, options);
  job.expect(decode_jpeg(read_file(job.folder() / "out/000000.jpg")));
}

/// Returns the seconds a page for each number of streams.
std::map<int, double> add_stream_rows(Result& result, const FileJob& job, Options options) {
  std::map<int, double> seconds;
  for (const int streams : {1, 4, 8, 16}) {
    options.run.streams = streams;
    const Row row{"framelane, " + count_of(streams, "stream"), RowKind::Variant};
    add_job_row(result, row, job, job_graph(job, "ScanClean", kQuality), options);
    seconds[streams] = median(result.rows.back().seconds);
  }
  return seconds;
}

Check check_streams(const std::map<int, double>& seconds, const Row& decoding) {
  const double gain = seconds.at(1) / seconds.at(8);
  const double share = median(decoding.seconds) / seconds.at(8);
  return {fmt::format("8 streams give {:.1f} times one (at least {}), or {:.0f}% of decoding alone "
                      "(at least a third)",
                      gain, kLeastGainOfEightStreams, share * 100),
          gain >= kLeastGainOfEightStreams || share >= 1.0 / 3};
}

void add_cpu_row(Result& result, const std::string& page, int count, Options options) {
  options.run.device = DeviceChoice::Cpu;
  FileJob job(page, std::min(count, kPagesOnCpu));
  expect_cpu_result(job, options.run);
  add_job_row(result, {"framelane on the CPU", RowKind::Variant}, job,
              job_graph(job, "ScanClean", kQuality), options);
}

}  // namespace

Result run_scan_batch(const Options& options) {
  FileJob job(load_page(options.input), options.count_or(options.on_gpu() ? 1000 : kPagesOnCpu));
  expect_cpu_result(job, options.run);
  Result result{.workload = "scan",
                .title = fmt::format("{} JPEG pages of {}x{} ({} kB) -> every stage -> JPEG, warm",
                                     job.count(), job.expected().width, job.expected().height,
                                     job.jpeg().size() / 1000),
                .hardware = describe_hardware(options.run),
                .must = 300,
                .aim = 1000,
                .targets_are_absolute = options.on_gpu()};
  const Waste waste =
      add_job_row(result, {"framelane"}, job, job_graph(job, "ScanClean", kQuality), options);
  const Row decoding = measure_decoding(job, options);
  if (options.on_gpu()) {
    const std::map<int, double> seconds = add_stream_rows(result, job, options);
    add_cpu_row(result, job.jpeg(), job.count(), options);
    result.checks.push_back(check_streams(seconds, decoding));
    result.checks.push_back({"a warm run copies no raw page", waste.raw_copies == 0});
    waste.add_figures(result);
  }
  result.rows.push_back(decoding);
  return result;
}

}  // namespace framelane::bench
