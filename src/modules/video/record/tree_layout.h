// The dated tree of recordings, ROOT/YYYYMMDD/00HH/EPOCH_MS.mp4, as ApraPipes lays it out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace framelane::video {

inline constexpr int64_t kMillisecondNs = 1'000'000;
inline constexpr int64_t kSecondNs = 1'000'000'000;
/// How far a time may be off, since a name has whole milliseconds.
inline constexpr int64_t kNameRoundingNs = kMillisecondNs / 2;

/// Below the root, in local time. January is month 00, as in existing archives.
std::string recording_path(int64_t epoch_ms);

bool is_day_name(std::string_view name);
bool is_hour_name(std::string_view name);
/// The start of the recording that has this file name; nothing for any other name.
std::optional<int64_t> epoch_ms_in_name(std::string_view name);

/// Whether the folders are named as recording_path() would name them, in any time zone.
bool is_filed_under(int64_t epoch_ms, std::string_view day, std::string_view hour);

/// Whether a recorder holds its lock on the open file.
bool is_being_written(int descriptor);

}  // namespace framelane::video
