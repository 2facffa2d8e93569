#include "modules/video/record/moment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "core/number_text.h"
#include "core/text.h"
#include "framelane/diagnostic.h"
#include "modules/video/read/clock_time.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

constexpr std::string_view kForms =
    "a local time such as 2025-12-25T18:00:00, milliseconds since 1970, or seconds";
constexpr double kMostSeconds = 1e9;
constexpr double kEarliestEpochMs = 1e12;
constexpr double kLatestEpochMs = 8e12;

/// In two parts, since a double is too coarse for nanoseconds since 1970.
int64_t scaled(double number, int64_t unit_ns) {
  const double whole = std::floor(number);
  return static_cast<int64_t>(whole) * unit_ns + std::llround((number - whole) * unit_ns);
}

std::optional<Moment> from_epoch_ms(double epoch_ms) {
  if (epoch_ms < kEarliestEpochMs || epoch_ms > kLatestEpochMs) return std::nullopt;
  return Moment{Moment::Base::Epoch, scaled(epoch_ms, kMillisecondNs)};
}

std::optional<Moment> parse_number(std::string_view text) {
  const bool is_signed = text.starts_with('+') || text.starts_with('-');
  const std::optional<double> number = to_non_negative<double>(text.substr(is_signed ? 1 : 0));
  if (!number) return std::nullopt;
  if (*number >= kMostSeconds) return is_signed ? std::nullopt : from_epoch_ms(*number);
  return Moment{is_signed ? Moment::Base::Present : Moment::Base::Start,
                scaled(*number, kSecondNs) * (text.starts_with('-') ? -1 : 1)};
}

std::optional<Moment> parse_date(std::string text) {
  const bool is_utc = text.ends_with('Z');
  if (is_utc) text.pop_back();
  std::ranges::replace(text, ' ', 'T');
  tm fields{.tm_isdst = -1};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M", &fields);
  if (rest == nullptr || (*rest != ':' && *rest != '\0')) return std::nullopt;
  const std::optional<double> seconds = *rest == ':' ? to_non_negative<double>(rest + 1) : 0;
  const int day = fields.tm_mday;
  const time_t minute = is_utc ? timegm(&fields) : mktime(&fields);
  if (!seconds || *seconds >= 60 || fields.tm_mday != day) return std::nullopt;
  std::optional<Moment> moment = from_epoch_ms(static_cast<double>(minute) * 1000);
  if (moment) moment->offset_ns += scaled(*seconds, kSecondNs);
  return moment;
}

}  // namespace

int64_t Moment::resolve(int64_t start_ns, int64_t present_ns) const {
  if (base == Base::Epoch) return offset_ns;
  return (base == Base::Start ? start_ns : present_ns) + offset_ns;
}

std::optional<Moment> read_moment(const Properties& values, std::string_view name) {
  if (!values.has(name)) return std::nullopt;
  const std::string text(trimmed(to_string(values.values().find(name)->second)));
  if (const auto moment = parse_number(text)) return moment;
  if (const auto moment = parse_date(text)) return moment;
  if (text.find(':') != text.npos && text.find_first_not_of("0123456789:.") == text.npos) {
    return Moment{Moment::Base::Start, parse_clock_time(text, name)};
  }
  throw Error("E690", fmt::format("'{}' is '{:.80}'; expected {}", name, text, kForms),
              "Give seconds as 90 from the start, or as -10 or +5 from the present. Dates run "
              "from 2002 to 2222.");
}

MomentRange read_range(const Properties& values, std::string_view from, std::string_view to) {
  const MomentRange range{read_moment(values, from), read_moment(values, to)};
  if (range.from && range.to && range.from->base == range.to->base &&
      range.from->offset_ns >= range.to->offset_ns) {
    throw Error("E690", fmt::format("'{}' is not later than '{}', so the range is empty", to, from),
                "Give the earlier time first.");
  }
  return range;
}

PropertySpec moment_property(std::string name, std::string_view meaning) {
  return {.name = std::move(name),
          .key_class = KeyClass::Derived,
          .help = fmt::format("{}: {} from the first picture.", meaning, kForms)};
}

}  // namespace framelane::video
