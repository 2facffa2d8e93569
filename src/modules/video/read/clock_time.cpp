#include "modules/video/read/clock_time.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/number_text.h"
#include "framelane/diagnostic.h"

namespace framelane::video {
namespace {

/// Over 31 years, and far from overflowing as nanoseconds.
constexpr double kMostSeconds = 1e9;

std::optional<double> seconds_of(std::string_view text) {
  if (std::ranges::count(text, ':') > 2) return std::nullopt;
  double total = 0;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(':', start), text.size());
    const double part = to_number<double>(text.substr(start, end - start)).value_or(-1);
    if (std::signbit(part) || (start > 0 && part >= 60)) return std::nullopt;
    if (end < text.size() && part != std::floor(part)) return std::nullopt;
    total = total * 60 + part;
    start = end + 1;
  }
  return total <= kMostSeconds ? std::optional(total) : std::nullopt;
}

}  // namespace

int64_t parse_clock_time(std::string_view text, std::string_view property) {
  if (const auto seconds = seconds_of(text)) return std::llround(*seconds * 1e9);
  throw Error("E201",
              fmt::format("'{}' is '{}'; expected a time from 0 to {:.0f} seconds", property, text,
                          kMostSeconds),
              "Write seconds, such as 90.5, or [hh:]mm:ss, such as 1:30.5.");
}

}  // namespace framelane::video
