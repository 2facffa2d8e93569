#include "crowd.h"

#include <cmath>
#include <numbers>
#include <random>

#include "framelane/detections.h"

namespace framelane::bench {
namespace {

constexpr int kPerRow = 8;
constexpr float kHeight = 260;
constexpr float kWidth = 100;

/// From the middle of the head's top, in heights; and how far the joint swings in a stride.
struct Joint {
  float x;
  float y;
  float swing;
};

constexpr Joint kJoints[] = {
    {0, 0.07F, 0},           {0.02F, 0.05F, 0},      {-0.02F, 0.05F, 0},     {0.04F, 0.06F, 0},
    {-0.04F, 0.06F, 0},      {0.11F, 0.19F, 0},      {-0.11F, 0.19F, 0},     {0.13F, 0.35F, 0.02F},
    {-0.13F, 0.35F, -0.02F}, {0.13F, 0.5F, 0.05F},   {-0.13F, 0.5F, -0.05F}, {0.07F, 0.52F, 0},
    {-0.07F, 0.52F, 0},      {0.07F, 0.74F, -0.04F}, {-0.07F, 0.74F, 0.04F}, {0.07F, 0.96F, -0.09F},
    {-0.07F, 0.96F, 0.09F}};
constexpr int kJointCount = std::size(kJoints);

}  // namespace

int person_at(int frame, int place) { return (place * 11 + frame * 5) % kCrowdSize; }

Payload crowd_frame(int frame) {
  Payload payload = Payload::allocate(
      RecordsFormat{detection_layout(kJointCount), kCrowdSize, true}, host_pool());
  const kernel::DetectionList list = detections_in(payload);
  list.count() = kCrowdSize;
  std::mt19937 random(frame);
  const auto between = [&](float low, float high) {
    return low + (high - low) * static_cast<float>(random() % 1000) / 1000;
  };
  const float turn = 2 * std::numbers::pi_v<float> * frame / kCrowdFrames;
  for (int place = 0; place < kCrowdSize; ++place) {
    const int person = person_at(frame, place);
    const int row = person / kPerRow;
    const float x = 300 + 180.0F * (person % kPerRow) + 160 * std::sin(turn + 0.6F * person);
    const float top = 60 + 190.0F * row + 20 * std::sin(2 * turn + person);
    const bool is_faint = frame > kCrowdSize && random() % 10 == 0;
    list[place] = {x - kWidth / 2 + between(-2, 2),
                   top + between(-2, 2),
                   x + kWidth / 2 + between(-2, 2),
                   top + kHeight + between(-2, 2),
                   is_faint ? between(0.25F, 0.45F) : between(0.8F, 0.95F),
                   0};
    const float stride = std::sin(8 * turn + person);
    for (int number = 0; number < kJointCount; ++number) {
      const Joint& joint = kJoints[number];
      list.keypoints(place)[number] = {
          x + (joint.x + joint.swing * stride) * kHeight + between(-2, 2),
          top + joint.y * kHeight + between(-2, 2), between(0.5F, 1)};
    }
  }
  return payload;
}

}  // namespace framelane::bench
