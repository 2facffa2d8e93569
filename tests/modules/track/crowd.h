// Made-up detections, and the means to run Track's steps on them.
#pragma once

#include <initializer_list>
#include <random>
#include <utility>
#include <vector>

#include "framelane/detections.h"
#include "framelane/schema.h"

namespace framelane::testing {

struct Sighting {
  kernel::Detection detection;
  std::vector<kernel::Keypoint> keypoints;
  int person = -1;  ///< Who it is, in a Crowd. Negative for clutter.
};

using Sightings = std::vector<Sighting>;

/// A figure of 40 by 100 pixels with its top left corner at `x`, `y`.
Sighting figure(float x, float y, float score = 0.9F, int keypoint_count = 0);

Frame detection_frame(const Sightings& sightings, int keypoint_count, FrameInfo info);

/// People who walk to and fro, each sometimes missed, and are listed in any order.
class Crowd {
 public:
  struct Options {
    int people = 12;
    int keypoint_count = 0;
    bool in_lanes = false;  ///< Whether each has a lane, and so never meets another.
    int clutter = 0;        ///< False and broken detections in each frame.
  };

  Crowd(unsigned seed, Options options);
  Sightings next();

 private:
  struct Person {
    float x;
    float y;
    float speed;
    float phase;
  };

  float uniform(float least, float most);
  Sighting clutter();

  std::mt19937 random_;
  Options options_;
  std::vector<Person> people_;
  int frame_ = 0;
};

using Given = std::initializer_list<std::pair<const char*, Value>>;

StepSetup track_setup(Given given = {});

/// The bytes of a frame's tracks and trails, as far as they are in use.
std::vector<uint8_t> track_bytes(const Frame& frame);

const kernel::Trail* trails_in(const Frame& frame);

}  // namespace framelane::testing
