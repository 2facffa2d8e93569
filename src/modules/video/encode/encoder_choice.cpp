#include "modules/video/encode/encoder_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace framelane::video {
namespace {

constexpr std::pair<std::string_view, const char*> kSoftware[] = {
    {"h264", "libx264"},  {"h264", "libopenh264"}, {"hevc", "libx265"}, {"vp9", "libvpx-vp9"},
    {"av1", "libsvtav1"}, {"av1", "libaom-av1"},   {"av1", "librav1e"}, {"mjpeg", "mjpeg"}};

}  // namespace

std::vector<Candidate> encoder_candidates(const EncodeSettings& settings, const StreamShape& shape,
                                          bool on_device) {
  const std::string& asked = settings.encoder;
  const bool is_deep = info(shape.format.pixels).bits > 8;
  const Candidate nvenc{settings.codec + "_nvenc", true, is_deep};
  std::vector<Candidate> candidates;
  if (on_device) {
    if (asked == "auto" || asked == "nvenc") candidates.push_back(nvenc);
    return candidates;
  }
  if (asked == "nvenc") candidates.push_back(nvenc);
  // V4L2's encoders have 8 bits, take one of the two layouts, and know no profile or option of
  // ours.
  const bool suits_v4l2 = !is_deep && settings.profile.empty() && settings.options.empty();
  if (asked == "v4l2" || (asked == "auto" && suits_v4l2)) {
    for (const bool interleaves : {false, true}) {
      candidates.push_back({settings.codec + "_v4l2m2m", true, interleaves});
    }
  }
  if (asked == "auto" || asked == "software" || settings.falls_back) {
    for (const auto& [codec, name] : kSoftware) {
      // SVT-AV1 holds many pictures back.
      const bool is_too_late = shape.low_delay && name == std::string_view("libsvtav1");
      if (codec == settings.codec && !is_too_late) candidates.push_back({name});
    }
  }
  if (candidates.empty()) candidates = {{asked}, {.name = asked, .interleaves_chroma = true}};
  return candidates;
}

Choice open_first(const std::vector<Candidate>& candidates,
                  const std::function<void(const Candidate&)>& open) {
  Choice choice;
  std::string last_failed;
  for (const Candidate& candidate : candidates) {
    try {
      open(candidate);
      choice.opened = candidate;
      break;
    } catch (const Error& error) {
      if (std::exchange(last_failed, candidate.name) == candidate.name) continue;
      choice.failures += fmt::format("{}{}: {}", choice.failures.empty() ? "" : "; ",
                                     candidate.name, error.diagnostic().message);
    }
  }
  return choice;
}

Diagnostic describe_choice(const Choice& choice, const EncodeSettings& settings,
                           const ImageFormat& format) {
  if (!choice.opened) {
    return {.code = "E770",
            .message = fmt::format("no {} encoder opens for {}: {}", settings.codec,
                                   to_string(format), choice.failures),
            .fix = settings.encoder == "auto" ? "Change the settings, the size or the codec."
                                              : "Change the settings, or set encoder=auto."};
  }
  if (settings.falls_back && !choice.opened->is_hardware) {
    return {.severity = Severity::Warning,
            .code = "W771",
            .message = fmt::format("{} encodes in software, because the hardware does not open: {}",
                                   choice.opened->name, choice.failures)};
  }
  return {.severity = Severity::Info,
          .code = "I_ENCODER_CHOSEN",
          .message = fmt::format("{} encodes {} as {}", choice.opened->name, to_string(format),
                                 settings.codec)};
}

}  // namespace framelane::video
