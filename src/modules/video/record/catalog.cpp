#include "modules/video/record/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "framelane/diagnostic.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

namespace fs = std::filesystem;

constexpr int kHourLevels = 0;
constexpr int kDayLevels = 1;
constexpr int kRootLevels = 2;
/// More than any two time zones differ by.
constexpr int64_t kZoneMarginMs = int64_t{27} * 3600 * 1000;

/// A folder may be deleted at any time, and a file may be named like one.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error && error != std::errc::no_such_file_or_directory &&
      error != std::errc::not_a_directory) {
    throw Error("E691", fmt::format("cannot list '{}': {}", folder.native(), error.message()),
                "Run as a user who may read it, or set videoPath to another day or hour.");
  }
  return entries;
}

bool is_hour_folder(const fs::path& folder) {
  return is_hour_name(folder.filename().native()) &&
         is_day_name(folder.parent_path().filename().native());
}

/// A camera may be named like a day, so the content has a say.
int levels_below(const fs::path& folder) {
  const auto is_day = [](const fs::path& path) { return is_day_name(path.filename().native()); };
  if (std::ranges::any_of(entries_of(folder), is_day)) return kRootLevels;
  if (is_hour_folder(spelled_out(folder))) return kHourLevels;
  return is_day(spelled_out(folder)) ? kDayLevels : kRootLevels;
}

}  // namespace

fs::path spelled_out(const fs::path& path) {
  return (fs::absolute(path) / "").lexically_normal().parent_path();
}

Catalog::Catalog(const std::string& path, bool with_tree, std::chrono::seconds timeout)
    : timeout_(timeout), origin_(path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) {
    levels_ = levels_below(path);
  } else if (fs::is_regular_file(status)) {
    add_file(path, with_tree);
  } else {
    throw Error("E691",
                fmt::format("cannot read '{}': {}", path,
                            error ? error.message() : "it is neither a file nor a folder"),
                "Set videoPath to an MP4 file, or to the root of a tree of recordings.");
  }
  refresh();
}

void Catalog::add_file(const fs::path& file, bool with_tree) {
  const std::optional<int64_t> epoch_ms = epoch_ms_in_name(file.filename().native());
  const fs::path whole = is_hour_folder(file.parent_path()) ? file : spelled_out(file);
  is_dated_ = epoch_ms && is_hour_folder(whole.parent_path());
  named_file_ = Recording{is_dated_ ? *epoch_ms * kMillisecondNs : 0, file};
  if (!is_dated_ || !with_tree) return recordings_.push_back(*named_file_);

  const fs::path hour = whole.parent_path();
  const fs::path day = hour.parent_path();
  origin_ = day.has_parent_path() ? day.parent_path() : ".";
  levels_ = kRootLevels;
  named_file_->path = origin_ / day.filename() / hour.filename() / file.filename();
}

std::optional<Recording> Catalog::after(const Recording& recording) const {
  const auto next = std::ranges::upper_bound(recordings_, recording);
  return next != recordings_.end() ? std::optional(*next) : std::nullopt;
}

std::optional<Recording> Catalog::before(const Recording& recording) const {
  const auto place = std::ranges::lower_bound(recordings_, recording);
  return place != recordings_.begin() ? std::optional(*std::prev(place)) : std::nullopt;
}

std::optional<Recording> Catalog::at(int64_t time_ns) const {
  if (recordings_.empty()) return std::nullopt;
  const auto next = std::ranges::upper_bound(recordings_, time_ns, {}, &Recording::start_ns);
  return next == recordings_.begin() ? *next : *std::prev(next);
}

void Catalog::refresh(int64_t time_ns) {
  if (!levels_) return;
  const int64_t earliest_ms = time_ns / kMillisecondNs - kZoneMarginMs;
  const std::string first_day = earliest_ms > 0 ? recording_path(earliest_ms).substr(0, 8) : "";
  recordings_.clear();
  listing_start_ = std::chrono::steady_clock::now();
  list(origin_, *levels_, first_day);
  std::ranges::sort(recordings_);
}

void Catalog::list(const fs::path& folder, int levels, const std::string& first_day) {
  if (timeout_.count() > 0 && std::chrono::steady_clock::now() - listing_start_ > timeout_) {
    throw Error("E691",
                fmt::format("listing '{}' took more than {} s", origin_.native(), timeout_.count()),
                "Raise parseFSTimeoutDuration, or set it to 0 for no limit.");
  }
  for (const fs::path& entry : entries_of(folder)) {
    const std::string name = entry.filename();
    if (levels == kHourLevels) {
      const std::optional<int64_t> epoch_ms = epoch_ms_in_name(name);
      if (epoch_ms) recordings_.push_back({*epoch_ms * kMillisecondNs, entry});
    } else if (levels == kDayLevels ? is_hour_name(name) : is_day_name(name) && name >= first_day) {
      list(entry, levels - 1, first_day);
    }
  }
}

}  // namespace framelane::video
