#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/json_dump.h"
#include "framelane/run_report.h"

namespace framelane {
namespace {

using Json = nlohmann::ordered_json;

uint64_t copies(const Counters& counters) {
  return counters[Counter::RawUploads] + counters[Counter::RawDownloads] +
         counters[Counter::EncodedUploads] + counters[Counter::EncodedDownloads] +
         counters[Counter::RecordUploads] + counters[Counter::RecordDownloads] +
         counters[Counter::DeviceCopies];
}

uint64_t copied_bytes(const Counters& counters) {
  return counters[Counter::RawUploadBytes] + counters[Counter::RawDownloadBytes] +
         counters[Counter::EncodedUploadBytes] + counters[Counter::EncodedDownloadBytes] +
         counters[Counter::RecordUploadBytes] + counters[Counter::RecordDownloadBytes] +
         counters[Counter::DeviceCopyBytes];
}

Json counters_json(const Counters& counters) {
  Json json{{"copies", copies(counters)}, {"copied_bytes", copied_bytes(counters)}};
  for (int counter = 0; counter < kCounterCount; ++counter) {
    json[std::string(to_string(static_cast<Counter>(counter)))] = counters.values[counter];
  }
  return json;
}

/// Null if no frame was timed. Empty buckets are left out.
Json latency_json(const Latency& latency) {
  if (latency.frames == 0) return nullptr;
  Json json{{"frames", latency.frames},
            {"mean_seconds", latency.total_seconds / static_cast<double>(latency.frames)},
            {"max_seconds", latency.longest_seconds}};
  for (size_t at = 0; at < latency.buckets.size(); ++at) {
    if (latency.buckets[at] == 0) continue;
    const std::string bound =
        at < kLatencyBounds.size() ? fmt::format("{}", kLatencyBounds[at]) : "inf";
    json["buckets"][bound] = latency.buckets[at];
  }
  return json;
}

Json step_json(const StepReport& step) {
  Json json{{"id", step.id},
            {"type", step.type},
            {"device", to_string(step.device)},
            {"seconds", step.seconds},
            {"calls", step.calls},
            {"frames_in", step.frames_in},
            {"frames_out", step.frames_out},
            {"failed", step.failed},
            {"fell_back", step.fell_back},
            {"dropped", step.dropped}};
  json.update(counters_json(step.counters));
  json["counts"] = Json::object();
  for (const auto& [name, total] : step.named_counters) json["counts"][name] = total;
  json["queue"] = {{"frames", step.queue.frames},
                   {"bytes", step.queue.bytes},
                   {"peak_frames", step.queue.peak_frames},
                   {"capacity", step.queue.capacity}};
  json["latency"] = latency_json(step.latency);
  json["end_to_end"] = latency_json(step.end_to_end);
  return json;
}

Json pool_json(const PoolReport& pool) {
  return {{"allocations", pool.allocations},
          {"warm_allocations", pool.warm_allocations},
          {"reserved_bytes", pool.reserved_bytes},
          {"used_bytes", pool.used_bytes},
          {"peak_used_bytes", pool.peak_used_bytes}};
}

std::string step_row(const StepReport& step, size_t id_width) {
  std::string row = fmt::format("{:<{}}  {:<6} {:>9} {:>9} {:>7} {:>10.1f}", step.id, id_width,
                                to_string(step.device), step.frames_in, step.frames_out,
                                step.failed, step.seconds * 1e3);
  if (step.fell_back > 0) row += fmt::format("  fell_back={}", step.fell_back);
  for (const auto& [name, total] : step.named_counters) row += fmt::format("  {}={}", name, total);
  return row + '\n';
}

std::string device_summary(const RunReport& report) {
  const Counters& totals = report.totals;
  const auto megabytes = [&](Counter counter) {
    return static_cast<double>(totals[counter]) / 1e6;
  };
  return fmt::format(
      "{}, {} streams\n"
      "raw copies: {} up ({:.1f} MB), {} down ({:.1f} MB); encoded: {:.1f} MB up, {:.1f} MB down\n"
      "records: {} up ({:.1f} MB), {} down ({:.1f} MB)\n"
      "{} kernel launches, {} graph launches, {} library calls, {} syncs\n"
      "{} device allocations ({} once warm), {} pinned ({} once warm)\n",
      report.device_name, report.streams, totals[Counter::RawUploads],
      megabytes(Counter::RawUploadBytes), totals[Counter::RawDownloads],
      megabytes(Counter::RawDownloadBytes), megabytes(Counter::EncodedUploadBytes),
      megabytes(Counter::EncodedDownloadBytes), totals[Counter::RecordUploads],
      megabytes(Counter::RecordUploadBytes), totals[Counter::RecordDownloads],
      megabytes(Counter::RecordDownloadBytes), totals[Counter::KernelLaunches],
      totals[Counter::GraphLaunches], totals[Counter::LibraryCalls], totals[Counter::Syncs],
      report.device_memory.allocations, report.device_memory.warm_allocations,
      report.pinned_memory.allocations, report.pinned_memory.warm_allocations);
}

}  // namespace

void Latency::add(double seconds) {
  frames += 1;
  total_seconds += seconds;
  longest_seconds = std::max(longest_seconds, seconds);
  buckets[std::ranges::lower_bound(kLatencyBounds, seconds) - kLatencyBounds.begin()] += 1;
}

std::string to_json(const RunReport& report) {
  Json json{{"format", 1},
            {"frames_read", report.frames_read},
            {"frames_failed", report.frames_failed},
            {"frames_dropped", report.frames_dropped},
            {"running", report.running},
            {"stopped", report.stopped},
            {"aborted", report.aborted},
            {"seconds", report.seconds},
            {"first_output_seconds", report.first_output_seconds},
            {"threads", report.threads},
            {"streams", report.streams},
            {"gpu", report.device_name},
            {"totals", counters_json(report.totals)},
            {"memory",
             {{"host", pool_json(report.host_memory)},
              {"pinned", pool_json(report.pinned_memory)},
              {"device", pool_json(report.device_memory)}}},
            {"steps", Json::array()},
            {"issues", Json::array()}};
  for (const StepReport& step : report.steps) json["steps"].push_back(step_json(step));
  for (const Diagnostic& issue : report.diagnostics) {
    json["issues"].push_back({{"level", to_string(issue.severity)},
                              {"code", issue.code},
                              {"location", issue.location.path},
                              {"message", issue.message}});
  }
  return dump_json(json) + '\n';
}

std::string to_text(const RunReport& report) {
  size_t id_width = 4;
  for (const StepReport& step : report.steps) id_width = std::max(id_width, step.id.size());
  std::string text = fmt::format("{:<{}}  {:<6} {:>9} {:>9} {:>7} {:>10}\n", "step", id_width,
                                 "device", "in", "out", "failed", "host ms");
  for (const StepReport& step : report.steps) text += step_row(step, id_width);
  if (!report.device_name.empty()) text += device_summary(report);
  return text;
}

}  // namespace framelane
