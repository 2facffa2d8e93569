#include "crowd.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "modules/track/tracker/properties.h"

namespace framelane::testing {

Sighting figure(float x, float y, float score, int keypoint_count) {
  Sighting sighting{{x, y, x + 40, y + 100, score, 0}};
  for (int number = 0; number < keypoint_count; ++number) {
    sighting.keypoints.push_back(
        {x + (number % 2 == 0 ? 10 : 30), y + 100.0F * number / keypoint_count, 0.8F});
  }
  return sighting;
}

Frame detection_frame(const Sightings& sightings, int keypoint_count, FrameInfo info) {
  const RecordsFormat format{detection_layout(keypoint_count), sightings.size() + 3, true};
  Payload payload = Payload::allocate(format, host_pool());
  const kernel::DetectionList list = detections_in(payload);
  list.count() = sightings.size();
  for (int index = 0; index < std::ssize(sightings); ++index) {
    list[index] = sightings[index].detection;
    std::ranges::copy(sightings[index].keypoints, list.keypoints(index));
  }
  return make_frame({.info = std::move(info), .payload = std::move(payload)});
}

Crowd::Crowd(unsigned seed, Options options) : random_(seed), options_(options) {
  for (int person = 0; person < options.people; ++person) {
    people_.push_back({uniform(0, 600), options.in_lanes ? 120.0F * person : uniform(0, 300),
                       uniform(-4, 4), uniform(0, 6)});
  }
}

Sightings Crowd::next() {
  Sightings sightings;
  frame_ += 1;
  for (int number = 0; number < options_.people; ++number) {
    Person& person = people_[number];
    person.x += person.speed * std::cos(person.phase + frame_ / 40.0F);
    if (uniform(0, 1) < 0.08F) continue;
    const float score = uniform(0, 1) < 0.1F ? uniform(0.3F, 0.5F) : uniform(0.8F, 0.95F);
    Sighting sighting = figure(person.x + uniform(-1, 1), person.y + uniform(-1, 1), score,
                               options_.keypoint_count);
    for (kernel::Keypoint& keypoint : sighting.keypoints) {
      keypoint = {keypoint.x + uniform(-1, 1), keypoint.y + uniform(-1, 1),
                  std::max(uniform(-0.1F, 1), 0.0F)};
    }
    sighting.person = number;
    sightings.push_back(std::move(sighting));
  }
  for (int count = 0; count < options_.clutter; ++count) sightings.push_back(clutter());
  std::shuffle(sightings.begin(), sightings.end(), random_);
  return sightings;
}

float Crowd::uniform(float least, float most) {
  return std::uniform_real_distribution(least, most)(random_);
}

Sighting Crowd::clutter() {
  using Limits = std::numeric_limits<float>;
  constexpr float kOdd[] = {Limits::quiet_NaN(),
                            Limits::infinity(),
                            -Limits::infinity(),
                            Limits::max(),
                            Limits::denorm_min(),
                            9e6F,
                            -9e6F,
                            0,
                            -1,
                            2};
  Sighting sighting =
      figure(uniform(0, 600), uniform(0, 300), uniform(0, 1), options_.keypoint_count);
  kernel::Detection& detection = sighting.detection;
  detection.class_id = static_cast<int>(random_() % 2);
  const auto spoil = [&](float& value) {
    if (random_() % 10 == 0) value = kOdd[random_() % std::size(kOdd)];
  };
  for (float* value :
       {&detection.x1, &detection.y1, &detection.x2, &detection.y2, &detection.score}) {
    spoil(*value);
  }
  for (kernel::Keypoint& keypoint : sighting.keypoints) {
    for (float* value : {&keypoint.x, &keypoint.y, &keypoint.confidence}) spoil(*value);
  }
  return sighting;
}

StepSetup track_setup(Given given) {
  Properties properties;
  for (const auto& [name, value] : given) properties.set(name, value);
  return {.properties = ModuleSchema{.properties = track::track_properties()}.complete(properties)};
}

std::vector<uint8_t> track_bytes(const Frame& frame) {
  const kernel::DetectionList tracks = detections_in(frame->payload);
  const uint8_t* records = tracks.content + kernel::DetectionList::kHeaderBytes;
  const auto* trails = reinterpret_cast<const uint8_t*>(trails_in(frame));
  std::vector<uint8_t> bytes(records, records + tracks.count() * tracks.record_bytes());
  bytes.insert(bytes.end(), trails, trails + tracks.count() * sizeof(kernel::Trail));
  return bytes;
}

const kernel::Trail* trails_in(const Frame& frame) {
  return reinterpret_cast<const kernel::Trail*>(
      frame->attachment(kTrailsAttachment)->payload.planes[0].data);
}

}  // namespace framelane::testing
