#include "modules/audio/sound.h"

#include <fmt/core.h>

#include "core/property_specs.h"
#include "core/text.h"

namespace framelane::audio {

void check_limits(const SoundShape& shape) {
  if (shape.sample_rate >= kLowestRate && shape.sample_rate <= kHighestRate &&
      shape.channels >= 1 && shape.channels <= kMostChannels) {
    return;
  }
  throw Error("E964",
              fmt::format("the sound is {}; expected {} to {} Hz in 1 to {} channels",
                          to_string(shape), kLowestRate, kHighestRate, kMostChannels),
              "Export it again within these limits.");
}

SoundShape shape_of(const FrameData& frame) {
  const auto* format = std::get_if<AudioFormat>(&frame.payload.format);
  if (format == nullptr) {
    throw Error("E902", fmt::format("expected audio, but the frame is {}",
                                    to_string(frame.payload.kind())));
  }
  const auto* speakers = frame.find<Speakers>();
  const SoundShape shape{format->element, format->sample_rate, format->channels,
                         speakers != nullptr ? speakers->mask : 0};
  check_limits(shape);
  return shape;
}

std::string to_string(const SoundShape& shape) {
  return fmt::format("{} Hz in {}", shape.sample_rate, count_of(shape.channels, "channel"));
}

std::vector<PropertySpec> shape_properties() {
  return {derived_property("sample_rate", PropertyType::Int, "In Hz. Unset keeps the input's.",
                           kLowestRate, kHighestRate),
          derived_property("channels", PropertyType::Int,
                           "How many to mix down or up to. Unset keeps the input's.", 1,
                           kMostChannels)};
}

void set_shape(const Properties& properties, Pin& pin) {
  const auto given = [&](const char* name) {
    return properties.has(name) ? static_cast<int>(properties.integer(name)) : 0;
  };
  pin.sample_rate = given("sample_rate");
  pin.channels = given("channels");
}

Frame next_frame(FrameInfo info, Payload samples, uint64_t speakers, SampleClock& clock) {
  info.timestamp_ns = clock.now();
  clock.advance(sample_count(samples));
  info.duration_ns = clock.now() - info.timestamp_ns;
  FrameData frame{.info = std::move(info), .payload = std::move(samples)};
  if (speakers != 0) frame.attach(std::make_shared<const Speakers>(Speakers{speakers}));
  return make_frame(std::move(frame));
}

}  // namespace framelane::audio
