#include "modules/track/files/sequence_info.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/number_text.h"
#include "core/text.h"
#include "modules/track/files/detection_rows.h"

namespace framelane::track_files {
namespace {

void read_values(const std::string& path, uint64_t max_frames, SequenceInfo& info) {
  TextInput input(path);
  while (const std::optional<std::string_view> line = input.next_line()) {
    const std::vector<std::string_view> parts = split_list(*line, "=:");
    if (parts.size() != 2) continue;
    const auto within = [&](double least, double most) -> std::optional<double> {
      const std::optional<double> value = to_signed<double>(parts[1]);
      if (value && *value >= least && *value <= most) return value;
      info.warnings.push_back(
          {.severity = Severity::Warning,
           .code = "W424",
           .location = {.file = path, .line = static_cast<int>(input.line_number())},
           .message = fmt::format("{} is '{}', not a number from {} to {}, and is left out",
                                  parts[0], parts[1], least, most),
           .fix = "Correct it, or set DetectionReader's fps or max_frames."});
      return std::nullopt;
    };
    const std::string key = lower_case(parts[0]);
    if (key == "framerate") info.fps = within(kLeastFps, kMostFps);
    if (key == "seqlength") info.length = within(1, static_cast<double>(max_frames));
  }
}

}  // namespace

SequenceInfo find_sequence_info(const std::string& path, uint64_t max_frames) {
  SequenceInfo info;
  for (const char* name : {"seqinfo.ini", "../seqinfo.ini"}) {
    const std::string candidate = std::filesystem::path(path).replace_filename(name).string();
    if (std::error_code ignored; !std::filesystem::is_regular_file(candidate, ignored)) continue;
    try {
      read_values(candidate, max_frames, info);
    } catch (const Error& error) {
      info.warnings.push_back({.severity = Severity::Warning,
                               .code = "W424",
                               .location = {.file = candidate},
                               .message = error.diagnostic().message,
                               .fix = error.diagnostic().fix});
    }
    break;
  }
  return info;
}

}  // namespace framelane::track_files
