#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "core/output_file.h"
#include "framelane/log.h"
#include "framelane/metrics.h"
#include "plan/input_files.h"
#include "run/metrics_server.h"

namespace framelane {
namespace {

namespace fs = std::filesystem;

constexpr double kShortestInterval = 0.01;
constexpr double kLongestInterval = 86'400;

Error cannot_write(const fs::path& file, std::string_view reason) {
  return {"E935", fmt::format("cannot write the metrics to '{}': {}", file.string(), reason),
          "Choose a file in a folder that you may write to."};
}

void check_ranges(const MetricsOptions& options) {
  const double interval = options.interval_seconds;
  if (!(interval >= kShortestInterval && interval <= kLongestInterval)) {
    throw Error("E937", fmt::format("the metrics' interval is {} s; expected {} to {}", interval,
                                    kShortestInterval, kLongestInterval));
  }
  if (options.port && (*options.port < 0 || *options.port > UINT16_MAX)) {
    throw Error("E937", fmt::format("the metrics' port is {}; expected 0 to {}", *options.port,
                                    UINT16_MAX));
  }
}

/// Makes its folder. The result is absolute and has no links, which a rename would replace.
fs::path prepare_file(const std::string& name, const Plan& plan) {
  if (is_input_file(name, plan)) {
    throw Error("E935", fmt::format("the metrics' file '{}' is an input of this run", name),
                "Choose another name.");
  }
  std::error_code error;
  const fs::file_status status = fs::status(name, error);
  if (name.ends_with('/') || (fs::exists(status) && !fs::is_regular_file(status))) {
    throw cannot_write(name, "it is no regular file");
  }
  fs::path file = fs::absolute(name, error);
  if (!error) file = fs::weakly_canonical(file, error);
  if (!error) fs::create_directories(file.parent_path(), error);
  if (error) throw cannot_write(name, error.message());
  return file;
}

void replace_file(const fs::path& path, std::string_view text) try {
  const auto file = OutputFile::open(path, {.makes_folders = false});
  file->write(text);
  file->commit();
} catch (const Error& error) {
  throw Error("E935", "the metrics are not saved: " + error.diagnostic().message,
              "Choose a folder that you may write to, and that has room.");
}

void warn_of(const Error& error) {
  Diagnostic warning = error.diagnostic();
  warning.severity = Severity::Warning;
  warning.code = "W935";
  log(warning);
}

/// Warns at the first of a row of failures, and goes on: a full disk may get room again.
void repeat_until(const std::stop_token& stop, double seconds, const std::function<void()>& write) {
  std::mutex mutex;
  std::condition_variable_any timer;
  const auto interval = std::chrono::microseconds(static_cast<int64_t>(seconds * 1e6));
  for (bool is_failing = false;;) {
    if (std::unique_lock lock(mutex);
        timer.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      return;
    }
    try {
      write();
      is_failing = false;
    } catch (const Error& error) {
      if (!std::exchange(is_failing, true)) warn_of(error);
    }
  }
}

}  // namespace

struct MetricsExporter::State {
  const pid_t owner = getpid();
  std::function<void()> write_file;  ///< Empty if there is none.
  std::optional<run::MetricsServer> server;
  std::jthread writer;
};

MetricsExporter::MetricsExporter(Pipeline& pipeline, const MetricsOptions& options)
    : state_(std::make_unique<State>()) {
  const auto page = [&pipeline, labels = options.labels] {
    return to_prometheus(pipeline, labels);
  };
  check_ranges(options);
  const std::string first_page = page();  // Which checks the labels.
  pipeline.measure_latency();
  // The port goes first, so that a second start by mistake leaves the first one's file alone.
  if (options.port) state_->server.emplace(*options.port, page);
  if (options.file.empty()) return;
  const fs::path file = prepare_file(options.file, pipeline.plan());
  replace_file(file, first_page);
  state_->write_file = [file, page] { replace_file(file, page()); };
  state_->writer = std::jthread(repeat_until, options.interval_seconds, state_->write_file);
}

MetricsExporter::~MetricsExporter() {
  if (getpid() != state_->owner) {
    // A forked child has none of the threads, and must leave its parent's port and file alone.
    std::ignore = state_.release();
    return;
  }
  try {
    close();
  } catch (const Error& error) {
    warn_of(error);
  }
}

std::optional<int> MetricsExporter::port() const {
  return state_->server ? std::optional(state_->server->port()) : std::nullopt;
}

void MetricsExporter::close() {
  state_->server.reset();
  state_->writer = {};
  if (const auto write_file = std::exchange(state_->write_file, nullptr)) write_file();
}

}  // namespace framelane
