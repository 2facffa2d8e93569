// The seam between AudioToTextXForm and whisper.cpp, whose library loads only when a run starts.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace framelane::audio {

inline constexpr int kSpeechRate = 16'000;

/// Times are in seconds from the first sample.
struct Segment {
  double start = 0;
  double end = 0;
  std::string text;
};

struct TranscriberOptions {
  std::string model_path;  ///< Of a file that check_model_file() has passed.
  std::string language;    ///< A code, or `auto`.
  bool beam_search = false;
  bool short_window = false;
  int threads = 1;
};

class Transcriber {
 public:
  virtual ~Transcriber() = default;
  /// Takes up to 30 s of one channel at kSpeechRate. Throws Error.
  virtual std::vector<Segment> transcribe(std::span<const float> samples) = 0;
};

}  // namespace framelane::audio

/// The entry point of libframelane-whisper. The caller owns the result. Throws Error.
extern "C" framelane::audio::Transcriber* framelane_open_whisper(
    const framelane::audio::TranscriberOptions& options);
