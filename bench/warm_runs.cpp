#include "warm_runs.h"

#include "timing.h"

namespace framelane::bench {
namespace {

Graph reading(const FileJob& job, const std::string& rest) {
  Graph graph = parse_line_pipeline("FileReader id=reader ! " + rest);
  graph.apply_override("reader.path=" + (job.folder() / "in").string());
  return graph;
}

Waste measure(Row& row, const FileJob& job, const Graph& graph, const Options& options) {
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

}  // namespace

void Waste::add(const RunReport& report) {
  raw_copies += report.totals[Counter::RawUploads] + report.totals[Counter::RawDownloads];
  allocations += report.device_memory.allocations + report.pinned_memory.allocations;
  for (const StepReport& step : report.steps) fell_back += step.fell_back;
}

void Waste::add_figures(Result& result) const {
  result.figures.insert(result.figures.end(),
                        {{"raw-pixel copies across the bus", static_cast<double>(raw_copies)},
                         {"device and pinned allocations", static_cast<double>(allocations)},
                         {"frames that fell back to the CPU", static_cast<double>(fell_back)}});
}

Graph job_graph(const FileJob& job, const std::string& operations, int quality) {
  Graph graph =
      reading(job, operations + " ! FileWriter id=writer quality=" + std::to_string(quality));
  graph.apply_override("writer.path=" + (job.folder() / "out/{name}.jpg").string());
  return graph;
}

Waste add_job_row(Result& result, Row row, const FileJob& job, const Graph& graph,
                  const Options& options) {
  const Waste waste = measure(row, job, graph, options);
  result.checks.push_back(job.check_output(row.name));
  result.rows.push_back(std::move(row));
  return waste;
}

Row measure_decoding(const FileJob& job, const Options& options) {
  Row floor{"decode alone", RowKind::Floor};
  measure(floor, job, reading(job, "ImageDecode ! StatSink"), options);
  return floor;
}

}  // namespace framelane::bench
