#include <fmt/core.h>

#include <algorithm>

#include "core/property_specs.h"
#include "framelane/module.h"
#include "modules/audio/capture/microphone.h"
#include "modules/video/live/live_source.h"
#include "modules/video/live/wall_clock.h"

namespace framelane::audio {
namespace {

using video::LiveClock;
using video::LiveThread;

constexpr std::chrono::seconds kLongestSilence{10};

SoundShape shape_from(const Properties& properties) {
  return {ElementType::I16, static_cast<int>(properties.integer("sampleRate")),
          static_cast<int>(properties.integer("channels"))};
}

/// Fills frames from a microphone, on the live thread.
class Recorder {
 public:
  Recorder(Microphone& microphone, FrameInfo stream, AudioFormat format, LiveThread& thread)
      : microphone_(microphone), info_(std::move(stream)), format_(format), thread_(thread) {}

  void run() {
    while (wait_for_real_time()) {
      Payload payload = Payload::allocate(format_, host_pool());
      if (!fill(payload.bytes())) return;
      thread_.buffer().push({next_frame(info_, std::move(payload), 0, clock_)});
      info_.index += 1;
    }
  }

 private:
  /// A device with no clock, such as ALSA's `null`, would give samples as fast as they are read.
  /// No real one is a second or 1% ahead. False when the thread is to stop.
  bool wait_for_real_time() {
    const double seconds = static_cast<double>(info_.index * format_.samples) / format_.sample_rate;
    return thread_.sleep_for(start_ + video::from_seconds(seconds * 0.99 - 1) - LiveClock::now());
  }

  /// False when the thread is to stop.
  bool fill(std::span<uint8_t> bytes) {
    const size_t sample_bytes = bytes.size() / format_.samples;
    LiveClock::time_point last_heard = LiveClock::now();
    for (size_t filled = 0; filled < bytes.size();) {
      if (thread_.stop_requested()) return false;
      const auto reading = microphone_.read(bytes.subspan(filled), video::kStopCheckInterval);
      filled += reading.samples * sample_bytes;
      if (reading.follows_loss) {
        filled = 0;
        note_loss();
      }
      if (reading.samples > 0) last_heard = LiveClock::now();
      if (LiveClock::now() - last_heard > kLongestSilence) {
        throw Error("E969", fmt::format("no samples came for {} s", kLongestSilence.count()),
                    "Check that the device is still connected.");
      }
    }
    return true;
  }

  void note_loss() {
    clock_ = {std::max(video::wall_clock_now(), clock_.now()), format_.sample_rate};
    thread_.count("overruns");
    thread_.report({.severity = Severity::Warning,
                    .code = "W969",
                    .location = {.path = describe(info_)},
                    .message = "the device was not read in time, so some sound is lost",
                    .fix = "Lighten the machine's load."});
  }

  Microphone& microphone_;
  FrameInfo info_;  // Of the next frame.
  const AudioFormat format_;
  LiveThread& thread_;
  const LiveClock::time_point start_ = LiveClock::now();
  SampleClock clock_{video::wall_clock_now(), format_.sample_rate};
};

Stages create(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  const SoundShape shape = shape_from(properties);
  const auto microphone = std::make_shared<Microphone>(
      properties.has("alsa_device")
          ? properties.text("alsa_device")
          : capture_device_name(properties.integer("audioInputDeviceIndex")),
      shape);
  const FrameInfo stream{
      .stream = setup.first_stream,
      .source = std::make_shared<Source>(Source{.path = microphone->name(), .name = "microphone"})};
  const AudioFormat format{
      shape.element, shape.sample_rate, shape.channels,
      static_cast<size_t>(shape.sample_rate * properties.integer("processingIntervalMS") / 1000)};
  return make_stages(video::make_live_source(
      stream, video::live_limits(properties),
      [=](LiveThread& thread) { Recorder(*microphone, stream, format, thread).run(); },
      /*keeps_backlog=*/true));
}

void configure(const Properties& properties, Pins& pins) {
  if (properties.has("alsa_device") && properties.integer("audioInputDeviceIndex") != 0) {
    throw Error("E206", "both alsa_device and audioInputDeviceIndex choose a device",
                "Remove one of the two.");
  }
  const SoundShape shape = shape_from(properties);
  pins.outputs[0].sample_rate = shape.sample_rate;
  pins.outputs[0].channels = shape.channels;
}

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs{
      integer_property("sampleRate", 44'100, 8000, 192'000, "In Hz."),
      integer_property("channels", 2, 1, 8, "How many to record."),
      integer_property("audioInputDeviceIndex", 0, 0, 100,
                       "0 is ALSA's default device. The others follow in the order of arecord -L."),
      derived_property("alsa_device", PropertyType::String,
                       "Instead of the index, the device's name, such as plughw:1."),
      integer_property("processingIntervalMS", 100, 10, 1000, "The length of a frame.")};
  // A transcriber takes its sound in bursts, many seconds apart.
  std::ranges::move(
      video::live_buffer_properties({.frames = 12'000, .age = std::chrono::minutes(2)}),
      std::back_inserter(specs));
  return specs;
}

const Registration kAudioCaptureSrc([](Registry& registry) {
  registry.add({.name = "AudioCaptureSrc",
                .category = Category::Source,
                .help = "Records 16-bit sound through ALSA, with wall-clock times.",
                .tags = {"function:capture", "backend:cpu", "media:audio"},
                .pins = {.outputs = {audio_pin("output")}},
                .properties = properties(),
                .configure = configure,
                .create = create});
});

}  // namespace
}  // namespace framelane::audio
