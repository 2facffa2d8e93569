#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "modules/audio/sound.h"

struct _snd_pcm;  // NOLINT(readability-identifier-naming): ALSA's name.

namespace framelane::audio {

/// The name of ALSA's capture device number `index`: `default`, then the others as ALSA lists
/// them. Throws Error if there are fewer.
std::string capture_device_name(int64_t index);

/// An open ALSA device that records 16-bit samples. Every call throws Error.
class Microphone {
 public:
  struct Reading {
    size_t samples = 0;         ///< In each channel.
    bool follows_loss = false;  ///< The device overran or was suspended, and has been restarted.
  };

  Microphone(std::string name, const SoundShape& shape);

  const std::string& name() const { return name_; }
  /// Reads what is there, after waiting up to `patience` for any. The first call starts recording.
  Reading read(std::span<uint8_t> into, std::chrono::milliseconds patience);

 private:
  void check_running(long status) const;

  std::string name_;
  size_t bytes_per_sample_;  // Of all channels.
  std::unique_ptr<_snd_pcm, int (*)(_snd_pcm*)> device_;
};

}  // namespace framelane::audio
