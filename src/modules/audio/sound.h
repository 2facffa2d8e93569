// What the audio modules share: the shape of samples, their clock, and a step that follows streams.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "framelane/schema.h"

namespace framelane::audio {

inline constexpr int kLowestRate = 1000;
inline constexpr int kHighestRate = 768'000;
inline constexpr int kMostChannels = 64;

/// Which speaker each channel is for. Frames from a source that cannot tell have none.
struct Speakers {
  static constexpr std::string_view kAttachmentName = "speakers";
  uint64_t mask = 0;  ///< FFmpeg's, whose low bits are WAV's.
};

/// All about a run of samples but their number.
struct SoundShape {
  ElementType element = ElementType::I16;
  int sample_rate = 0;
  int channels = 0;
  uint64_t speakers = 0;  ///< Zero when unknown.

  bool operator==(const SoundShape&) const = default;
};

/// Throws Error for a rate or a number of channels beyond the limits.
void check_limits(const SoundShape& shape);
/// Throws Error unless `frame` is audio within the limits.
SoundShape shape_of(const FrameData& frame);
/// Such as `44100 Hz in 2 channels`.
std::string to_string(const SoundShape& shape);

inline size_t sample_count(const Payload& payload) {
  return std::get<AudioFormat>(payload.format).samples;
}

inline Pin audio_pin(std::string name) {
  return {.name = std::move(name), .kinds = {FrameKind::Audio}, .memory = PinMemory::Host};
}

/// `sample_rate` and `channels`, which stay as they come unless given.
std::vector<PropertySpec> shape_properties();
void set_shape(const Properties& properties, Pin& pin);

/// Tells the time by counting samples, so that rounding does not add up.
class SampleClock {
 public:
  SampleClock(int64_t start_ns, int sample_rate) : start_ns_(start_ns), rate_(sample_rate) {}

  int64_t time_of(int64_t sample) const {
    constexpr int64_t kSecond = 1'000'000'000;
    return start_ns_ + sample / rate_ * kSecond + sample % rate_ * kSecond / rate_;
  }
  int64_t now() const { return time_of(samples_); }
  void advance(size_t samples) { samples_ += static_cast<int64_t>(samples); }
  /// Whether sound at this time follows on from what has been counted.
  bool continues_at(int64_t time_ns) const { return std::abs(time_ns - now()) <= kLargestJitterNs; }

 private:
  static constexpr int64_t kLargestJitterNs = 100'000'000;

  int64_t start_ns_;
  int64_t rate_;
  int64_t samples_ = 0;
};

/// `samples` as the frame that `clock` has come to, which it then advances past.
Frame next_frame(FrameInfo info, Payload samples, uint64_t speakers, SampleClock& clock);

/// A serial step that keeps a `Stream` for each stream, and is told when that ends.
template <class Stream>
class StreamStep : public Step {
 public:
  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind == EventKind::EndStream) close(event.info.stream, context);
  }

  void finish(StepContext& context) override {
    while (!streams_.empty()) close(streams_.begin()->first, context);
  }

 protected:
  /// Null for a stream that is new, or has ended.
  std::unique_ptr<Stream>& stream_of(const FrameInfo& frame) {
    return streams_.try_emplace(frame.stream, frame, nullptr).first->second.second;
  }

  /// Sends what was held back. An Error fails that stream alone.
  virtual void end(Stream& stream, StepContext& context) = 0;

  void close(uint32_t id, StepContext& context) {
    const auto entry = streams_.extract(id);
    if (!entry || !entry.mapped().second) return;
    try {
      end(*entry.mapped().second, context);
    } catch (const Error&) {
      context.fail(entry.mapped().first, diagnose_current_exception());
    }
  }

 private:
  std::map<uint32_t, std::pair<FrameInfo, std::unique_ptr<Stream>>> streams_;
};

}  // namespace framelane::audio
