#include "modules/video/record/tree_layout.h"

#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <ctime>

#include "core/number_text.h"

namespace framelane::video {
namespace {

constexpr std::string_view kExtension = ".mp4";
/// In the year 2223, which leaves room for any recording's length in 64 bits of nanoseconds.
constexpr int64_t kLatestEpochMs = 8'000'000'000'000;
constexpr std::chrono::hours kFurthestZone{14};

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

int number_in(std::string_view digits) { return to_number<int>(digits).value_or(0); }

}  // namespace

std::string recording_path(int64_t epoch_ms) {
  const time_t seconds = epoch_ms / 1000;
  tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:04}{:02}{:02}/{:04}/{}{}", local.tm_year + 1900, local.tm_mon,
                     local.tm_mday, local.tm_hour, epoch_ms, kExtension);
}

bool is_day_name(std::string_view name) { return name.size() == 8 && is_number(name); }

bool is_hour_name(std::string_view name) {
  return name.size() == 4 && is_number(name) && name < "0024";
}

std::optional<int64_t> epoch_ms_in_name(std::string_view name) {
  if (!name.ends_with(kExtension)) return std::nullopt;
  name.remove_suffix(kExtension.size());
  const std::optional<int64_t> epoch_ms = to_number<int64_t>(name);
  return is_number(name) && epoch_ms <= kLatestEpochMs ? epoch_ms : std::nullopt;
}

bool is_filed_under(int64_t epoch_ms, std::string_view day, std::string_view hour) {
  if (!is_day_name(day) || !is_hour_name(hour)) return false;
  const auto date = std::chrono::year(number_in(day.substr(0, 4))) /
                    (number_in(day.substr(4, 2)) + 1) / number_in(day.substr(6));
  if (!date.ok()) return false;
  const auto local =
      std::chrono::sys_days(date).time_since_epoch() + std::chrono::hours(number_in(hour));
  return std::chrono::abs(local - std::chrono::milliseconds(epoch_ms)) <= kFurthestZone;
}

bool is_being_written(int descriptor) {
  if (flock(descriptor, LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(descriptor, LOCK_UN);
  return false;
}

}  // namespace framelane::video
