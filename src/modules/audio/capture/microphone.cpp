#include "modules/audio/capture/microphone.h"

#include <alsa/asoundlib.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace framelane::audio {
namespace {

constexpr unsigned kBufferMicroseconds = 400'000;

void ignore_message(const char* /*file*/, int /*line*/, const char* /*function*/, int /*error*/,
                    const char* /*format*/, ...) {}

/// ALSA would print its own account of every failure.
[[maybe_unused]] const int kLogIsTaken = snd_lib_error_set_handler(ignore_message);

std::string hint_value(const void* hint, const char* key) {
  const std::unique_ptr<char, void (*)(void*)> value(snd_device_name_get_hint(hint, key), free);
  return value ? value.get() : "";
}

std::vector<std::string> capture_devices() {
  std::vector<std::string> names{"default"};
  void** hints = nullptr;
  if (snd_device_name_hint(-1, "pcm", &hints) < 0) return names;
  for (void** hint = hints; *hint != nullptr; ++hint) {
    std::string name = hint_value(*hint, "NAME");
    if (hint_value(*hint, "IOID") != "Output" && name != "default" && name != "null") {
      names.push_back(std::move(name));
    }
  }
  snd_device_name_free_hint(hints);
  return names;
}

std::string advice_on_devices() {
  const std::vector<std::string> names = capture_devices();
  if (names.size() == 1) return "Connect a microphone, or read a recording with AudioReader.";
  std::string advice = "Set audioInputDeviceIndex to one of";
  for (size_t index = 0; index < names.size(); ++index) {
    advice += fmt::format("{} {} ({})", index > 0 ? "," : "", index, names[index]);
  }
  return advice + ".";
}

/// The arguments of other plugins, such as `file:`, can name files to write and commands to run.
bool is_plain_device(std::string_view name) {
  const bool is_card = name.starts_with("hw:") || name.starts_with("plughw:");
  const std::string_view signs = is_card ? "_-=," : "_-";
  const auto is_plain = [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || signs.find(letter) != std::string_view::npos;
  };
  return std::ranges::all_of(is_card ? name.substr(name.find(':') + 1) : name, is_plain) ||
         std::ranges::count(capture_devices(), name) > 0;
}

}  // namespace

std::string capture_device_name(int64_t index) {
  if (index == 0) return "default";
  const std::vector<std::string> names = capture_devices();
  if (index < std::ssize(names)) return names[index];
  throw Error("E967", fmt::format("there is no capture device {}", index), advice_on_devices());
}

Microphone::Microphone(std::string name, const SoundShape& shape)
    : name_(std::move(name)),
      bytes_per_sample_(shape.channels * sizeof(int16_t)),
      device_(nullptr, snd_pcm_close) {
  if (!is_plain_device(name_)) {
    throw Error("E967", fmt::format("'{}' is not the name of a capture device", name_),
                "Give hw:N, plughw:N, or a name that `arecord -L` lists or ~/.asoundrc defines.");
  }
  snd_pcm_t* device = nullptr;
  int status = snd_pcm_open(&device, name_.c_str(), SND_PCM_STREAM_CAPTURE, SND_PCM_NONBLOCK);
  if (status < 0) {
    throw Error("E967",
                fmt::format("cannot open the capture device '{}': {}", name_,
                            status == -ENOENT ? "ALSA has no such device" : snd_strerror(status)),
                status == -EBUSY    ? "Close the program that is recording from it."
                : status == -EACCES ? "Join the group audio."
                                    : advice_on_devices());
  }
  device_.reset(device);
  status = snd_pcm_set_params(device, SND_PCM_FORMAT_S16, SND_PCM_ACCESS_RW_INTERLEAVED,
                              shape.channels, shape.sample_rate, 1, kBufferMicroseconds);
  if (status < 0) {
    throw Error("E968",
                fmt::format("'{}' does not record 16-bit samples at {}: {}", name_,
                            to_string(shape), snd_strerror(status)),
                "Set sampleRate and channels to what it has, or choose its plughw: name, which "
                "converts.");
  }
}

Microphone::Reading Microphone::read(std::span<uint8_t> into, std::chrono::milliseconds patience) {
  snd_pcm_t* device = device_.get();
  if (snd_pcm_state(device) == SND_PCM_STATE_PREPARED) check_running(snd_pcm_start(device));
  long status = snd_pcm_wait(device, static_cast<int>(patience.count()));
  if (status >= 0) status = snd_pcm_readi(device, into.data(), into.size() / bytes_per_sample_);
  if (status == -EAGAIN || status == -EINTR) return {};
  if (status == -EPIPE || status == -ESTRPIPE) {
    check_running(snd_pcm_prepare(device));
    return {.follows_loss = true};
  }
  check_running(status);
  return {.samples = static_cast<size_t>(status)};
}

void Microphone::check_running(long status) const {
  if (status >= 0) return;
  throw Error(
      "E969",
      fmt::format("'{}' stopped recording: {}", name_, snd_strerror(static_cast<int>(status))),
      "Check that it is still connected.");
}

}  // namespace framelane::audio
