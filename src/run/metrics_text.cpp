// Which metrics there are, in Prometheus's text format 0.0.4.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/json_dump.h"
#include "core/passwords.h"
#include "framelane/metrics.h"
#include "framelane/version.h"

namespace framelane {
namespace {

/// Those that tell one metric's series apart, and one that Prometheus keeps for summaries.
constexpr std::array<std::string_view, 10> kOwnLabels{
    "step", "type", "device", "event", "pool", "direction", "version", "gpu", "le", "quantile"};

void check_label_name(const std::string& name) {
  const auto is_letter = [](char one) {
    return one == '_' || (one >= 'a' && one <= 'z') || (one >= 'A' && one <= 'Z');
  };
  const auto is_legal = [&](char one) { return is_letter(one) || (one >= '0' && one <= '9'); };
  if (name.empty() || !is_letter(name[0]) || !std::ranges::all_of(name, is_legal) ||
      name.starts_with("__")) {
    throw Error("E937", fmt::format("'{}' is no name for a label of metrics", name),
                "Use letters, digits and _, and start with a letter.");
  }
  if (std::ranges::count(kOwnLabels, name) > 0) {
    throw Error("E937", fmt::format("the label '{}' is taken by the metrics themselves", name),
                "Choose another name.");
  }
}

/// One byte that is not UTF-8 would make Prometheus refuse the whole page.
std::string as_utf8(const std::string& bytes) {
  const bool is_ascii = std::ranges::all_of(bytes, [](char byte) { return (byte & 0x80) == 0; });
  return is_ascii ? bytes : nlohmann::json::parse(dump_json(bytes)).get<std::string>();
}

/// With a comma in front, so that labels can be added together.
std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format(",{}=\"", name);
  for (const char byte : as_utf8(without_passwords(std::string(value)))) {
    if (byte == '\\' || byte == '"' || byte == '\n') text += '\\';
    text += byte == '\n' ? 'n' : byte;
  }
  return text + '"';
}

class Page {
 public:
  explicit Page(const MetricLabels& labels) {
    for (const auto& [name, value] : labels) {
      check_label_name(name);
      common_labels_ += label(name, value);
    }
    common_labels_.erase(0, 1);
  }

  /// The samples that follow are this metric's. One that gets none is left out.
  Page& metric(std::string_view name, std::string_view help) {
    const char* type = name.ends_with("_total")             ? "counter"
                       : name.ends_with("_latency_seconds") ? "histogram"
                                                            : "gauge";
    name_ = fmt::format("framelane_{}", name);
    heading_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
    return *this;
  }

  template <class Number>
  void add(Number value, std::string_view labels = {}, std::string_view suffix = {}) {
    text_ +=
        fmt::format("{}{}{}{{{}{}}} {}\n", heading_, name_, suffix, common_labels_, labels, +value);
    heading_.clear();
  }

  void add(const Latency& latency, std::string_view labels) {
    uint64_t within = 0;
    for (size_t at = 0; at < kLatencyBounds.size(); ++at) {
      within += latency.buckets[at];
      add(within, fmt::format("{},le=\"{}\"", labels, kLatencyBounds[at]), "_bucket");
    }
    add(latency.frames, fmt::format("{},le=\"+Inf\"", labels), "_bucket");
    add(latency.total_seconds, labels, "_sum");
    add(latency.frames, labels, "_count");
  }

  std::string take_text() { return std::move(text_); }

 private:
  std::string common_labels_;
  std::string name_;
  std::string heading_;
  std::string text_;
};

void add_run(Page& page, const RunReport& report, const Progress& progress) {
  page.metric("build_info", "The version, and the GPU in use.")
      .add(1, label("version", version()) + label("gpu", report.device_name));
  page.metric("running", "1 while the run goes on.").add(report.running);
  page.metric("aborted", "1 if an error ended the run.").add(report.aborted);
  page.metric("run_duration_seconds", "How long the run has taken.").add(report.seconds);
  page.metric("frames_read_total", "Frames read by all sources.").add(report.frames_read);
  page.metric("frames_done_total", "Frames that the furthest sink has finished or knows as lost.")
      .add(progress.done);
  page.metric("frames_expected", "Frames that will be done at the end, where that is known.");
  if (progress.total) page.add(*progress.total);
  page.metric("frames_failed_total", "Frames that failed.").add(report.frames_failed);
  page.metric("frames_dropped_total", "Frames that were discarded.").add(report.frames_dropped);
}

void add_steps(Page& page, const RunReport& report) {
  const auto each = [&](std::string_view name, std::string_view help, auto figure) {
    page.metric(name, help);
    for (const StepReport& step : report.steps) {
      page.add(std::invoke(figure, step), label("step", step.id));
    }
  };
  const auto of_queue = [](uint64_t QueueReport::*figure) {
    return [figure](const StepReport& step) { return step.queue.*figure; };
  };
  page.metric("step_info", "A step's type and device.");
  for (const StepReport& step : report.steps) {
    page.add(1, label("step", step.id) + label("type", step.type) +
                    label("device", to_string(step.device)));
  }
  each("step_frames_in_total", "Frames that a step took or read.", &StepReport::frames_in);
  each("step_frames_out_total", "Frames that a step sent.", &StepReport::frames_out);
  each("step_frames_failed_total", "Frames that failed in a step.", &StepReport::failed);
  each("step_frames_dropped_total", "Frames that a step discarded.", &StepReport::dropped);
  each("step_frames_fell_back_total", "Frames that the GPU handed to the CPU.",
       &StepReport::fell_back);
  each("step_busy_seconds_total", "Time in a step on the host, summed over threads.",
       &StepReport::seconds);
  each("step_queue_frames", "Frames that wait for a step.", of_queue(&QueueReport::frames));
  each("step_queue_bytes", "The size of the frames that wait.", of_queue(&QueueReport::bytes));
  each("step_queue_peak_frames", "The most frames that have waited.",
       of_queue(&QueueReport::peak_frames));
  each("step_queue_capacity_frames", "Frames at which a step's queues are full.",
       of_queue(&QueueReport::capacity));
  each("step_latency_seconds", "From a step's taking a frame to its sending it on.",
       &StepReport::latency);
}

void add_events(Page& page, const RunReport& report) {
  page.metric("step_events_total", "A step's own counts, such as reconnects.");
  for (const StepReport& step : report.steps) {
    for (const auto& [name, total] : step.named_counters) {
      // Drops have a metric of their own, and sizes are no events.
      if (name == "dropped" || name.ends_with("bytes")) continue;
      page.add(total, label("step", step.id) + label("event", name));
    }
  }
}

void add_sinks(Page& page, const RunReport& report, const Plan& plan) {
  page.metric("end_to_end_latency_seconds", "From leaving the source until a sink is done.");
  for (size_t at = 0; at < plan.steps.size(); ++at) {
    const Pins& pins = plan.steps[at].pins;
    if (pins.inputs.empty() || !pins.outputs.empty()) continue;
    page.add(report.steps[at].end_to_end, label("step", report.steps[at].id));
  }
}

void add_memory(Page& page, const RunReport& report) {
  const auto each = [&](std::string_view name, std::string_view help, auto figure) {
    page.metric(name, help).add(report.host_memory.*figure, label("pool", "host"));
    if (report.device_name.empty()) return;
    page.add(report.pinned_memory.*figure, label("pool", "pinned"));
    page.add(report.device_memory.*figure, label("pool", "device"));
  };
  each("pool_used_bytes", "Memory of a pool that is in use.", &PoolReport::used_bytes);
  each("pool_peak_used_bytes", "The most that has been in use.", &PoolReport::peak_used_bytes);
  each("pool_reserved_bytes", "Memory that a pool holds.", &PoolReport::reserved_bytes);
  each("pool_allocations_total", "Times that a pool asked the system or driver for memory.",
       &PoolReport::allocations);

  page.metric("resident_memory_bytes", "The process's resident memory.");
  uint64_t mapped = 0;
  uint64_t resident = 0;
  if (std::ifstream("/proc/self/statm") >> mapped >> resident) page.add(resident * getpagesize());
}

void add_copies(Page& page, const RunReport& report) {
  if (report.device_name.empty()) return;
  const Counters& totals = report.totals;
  page.metric("copied_bytes_total", "Bytes copied to, from and within the GPU.");
  page.add(totals[Counter::RawUploadBytes] + totals[Counter::EncodedUploadBytes] +
               totals[Counter::RecordUploadBytes],
           label("direction", "upload"));
  page.add(totals[Counter::RawDownloadBytes] + totals[Counter::EncodedDownloadBytes] +
               totals[Counter::RecordDownloadBytes],
           label("direction", "download"));
  page.add(totals[Counter::DeviceCopyBytes], label("direction", "device"));
}

}  // namespace

std::string to_prometheus(const Pipeline& pipeline, const MetricLabels& labels) {
  MetricLabels common = labels;
  common.emplace("pipeline", pipeline.plan().name);
  Page page(common);
  const RunReport report = pipeline.statistics();
  add_run(page, report, pipeline.progress());
  add_steps(page, report);
  add_events(page, report);
  add_sinks(page, report, pipeline.plan());
  add_memory(page, report);
  add_copies(page, report);
  return page.take_text();
}

}  // namespace framelane
