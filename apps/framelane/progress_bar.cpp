#include "progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <utility>

#include "core/clock_text.h"
#include "framelane/log.h"

namespace framelane::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRedrawPeriod = std::chrono::milliseconds(100);
constexpr size_t kBarCells = 20;
constexpr const char* kEraseLine = "\r\033[K";

/// Frames a second over the last few seconds, so that start-up does not skew the time left.
class RateMeter {
 public:
  double update(uint64_t done) {
    constexpr size_t kSamples = 50;
    const bool is_stalled = samples_.size() > 1 && samples_[1].done == done;
    if (samples_.size() >= kSamples && !is_stalled) samples_.pop_front();
    if (samples_.size() < kSamples) samples_.push_back({Clock::now(), done});
    const std::chrono::duration<double> span = Clock::now() - samples_.front().time;
    return static_cast<double>(done - samples_.front().done) / span.count();
  }

 private:
  struct Sample {
    Clock::time_point time;
    uint64_t done;
  };

  std::deque<Sample> samples_{{Clock::now(), 0}};
};

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string rounded_time(double seconds) {
  return clock_text(static_cast<int64_t>(std::min(seconds + 0.5, 1e9)));
}

std::string progress_text(const Progress& progress, double rate, size_t columns) {
  const std::string speed = fmt::format("{:.{}f} frames/s", rate, rate < 100 ? 1 : 0);
  if (progress.total.value_or(0) == 0) return fmt::format("{} frames  {}", progress.done, speed);

  const uint64_t total = std::max(*progress.total, progress.done);
  const double fraction = static_cast<double>(progress.done) / static_cast<double>(total);
  const auto remaining = static_cast<double>(total - progress.done);
  std::string figures =
      fmt::format("{:3}%  {}/{}  {}  {} left", static_cast<int>(fraction * 100), progress.done,
                  total, speed, rate > 0 ? rounded_time(remaining / rate) : "-:--");
  const size_t taken = figures.size() + std::string_view("[] ").size();
  if (taken >= columns) return figures;
  const size_t cells = std::min(kBarCells, columns - taken);
  const std::string filled(static_cast<size_t>(fraction * static_cast<double>(cells)), '#');
  return fmt::format("[{:-<{}}] {}", filled, cells, figures);
}

}  // namespace

ProgressBar::ProgressBar(const Pipeline& pipeline)
    : pipeline_(pipeline), thread_([this](const std::stop_token& stop) { draw_until(stop); }) {
  set_before_log_hook([this] { erase(); });
}

ProgressBar::~ProgressBar() {
  thread_.request_stop();
  thread_.join();
  erase();
  set_before_log_hook({});
}

void ProgressBar::draw_until(const std::stop_token& stop) {
  RateMeter meter;
  while (true) {
    // Asked without the lock, since the engine may log while it holds its own.
    const Progress progress = pipeline_.progress();
    const size_t columns = terminal_columns() - 1;  // A full line would wrap.
    const std::string text = progress_text(progress, meter.update(progress.done), columns);
    std::unique_lock lock(mutex_);
    std::fputs((kEraseLine + text.substr(0, columns)).c_str(), stderr);
    visible_ = true;
    if (timer_.wait_for(lock, stop, kRedrawPeriod, [&] { return stop.stop_requested(); })) return;
  }
}

void ProgressBar::erase() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(visible_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace framelane::cli
