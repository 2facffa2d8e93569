// The numbers that steer tracking. Lengths are fractions of an object's size, scores are fractions
// of the score scale, and rates are for one frame at kUsualRate.
#ifndef FRAMELANE_TRACK_KERNEL_SETTINGS_H
#define FRAMELANE_TRACK_KERNEL_SETTINGS_H

#include "modules/track/tracker/kernel/arithmetic.h"

namespace framelane::track {

constexpr float kUsualRate = 25;
constexpr float kUsualScore = 0.7F;
constexpr int kMostSigmas = 256;
/// So that the sums of OKS fit in an int.
constexpr int kMostKeypoints = 4096;

struct Thresholds {
  float low;    ///< Detections below it are ignored.
  float high;   ///< Those that reach it are matched first.
  float birth;  ///< Those that reach it can start a track, and keep one alive.
  /// A new track is confirmed once its detections' scores, each less `birth` and plus `credit`, add
  /// up to `proof`.
  float credit;
  float proof;
  float least_scale;  ///< The lowest that an estimate of the score scale goes.
  float crowding;     ///< No track starts at a greater IoU with one that is matched.
};

/// Of one of a box's coordinates. Noises are standard deviations.
struct AxisModel {
  float position_noise;
  float speed_noise;
  float first_speed;
  float measurement_noise;
  float drag;       ///< The share of the speed that is lost in a frame, or gives way to travel.
  float smoothing;  ///< How far the reported value moves from the measured to the filtered one.
};

enum Axis { kX, kY, kWidth, kHeight, kAxes };

/// Of a box's steady movement, which the drag that suits a walker's bobbing must not brake.
struct TravelModel {
  float gain;   ///< The weight of the newest step.
  float brisk;  ///< The speed at which half of it is believed.
  float noise;  ///< The share of it by which a forecast may be out.
};

struct BoxModel {
  AxisModel axes[kAxes];
  TravelModel travel;
  float anchor;      ///< Where kY is measured, from the box's top (0) to its bottom (1).
  float doubt;       ///< How much noisier a measurement is for a low score.
  float robustness;  ///< How much less a measurement counts for lying far from the forecast.
  float adaptation;  ///< How closely a track's process noise follows its recent surprises.
};

struct KeypointModel {
  static constexpr int kOrders = 4;  ///< Position, speed, acceleration and jerk.

  float noise[kOrders];
  float first_speed;
  float measurement_noise;  ///< At a confidence of 1.
  float drag;               ///< Draws a keypoint's speed to its box's.
  float persistence;        ///< The share of acceleration and jerk that outlasts a frame.
  float tolerance;          ///< Multiplies the sigmas, which are meant for errors of labelling.
  float leniency;           ///< The share of a forecast's variance that OKS allows for.
};

/// Of the movement that the tracks have in common.
struct CameraModel {
  float shift;    ///< The share that goes into every track's position.
  float speed;    ///< The share that goes into every track's speed.
  float caution;  ///< With one more witness than this, half of the movement is believed.
};

/// The weights in a pair's benefit, where IoU has a weight of 1.
struct Cues {
  float margin;  ///< Widens both boxes for the IoU.
  float height;  ///< The IoU of the vertical extents.
  float sides;   ///< The surprise at the left and right edges; then at the top, and the bottom.
  float top;
  float bottom;
  float tail;  ///< The squared error, in variances, beyond which surprise grows only slowly.
  float vagueness;
  float direction;
  float score;  ///< The detection's, for a track that is in view; then for one that is lost.
  float score_after_loss;
  float track_score;
  float score_change;
  float loss;
  float long_loss;
  float pose;
};

/// What each round of matching adds to a pair's benefit, which must then be positive.
struct Allowances {
  float high;
  float low;
  float unconfirmed;
  float lost;
};

struct Tuning {
  Thresholds thresholds;
  float patience;  ///< Seconds for which a track outlives its last score that reached `birth`.
  BoxModel box;
  KeypointModel keypoint;
  CameraModel camera;
  Cues cues;
  Allowances allowances;
};

/// Aligned for the jobs that follow it in a parameter block.
struct alignas(8) Settings {
  Tuning for_boxes;
  Tuning for_poses;
  float score_scale;  ///< Zero has each stream estimate its own.
  float birth_score;  ///< If not zero, it sets the scale: Thresholds::birth stands for this score.
  float least_score;  ///< If not negative, the score that stands in for Thresholds::low.
  int max_tracks;
  bool smooths;
  int sigma_count;
  float sigmas[kMostSigmas];  ///< For poses with `sigma_count` keypoints.
  float other_sigma;

  FL_FN const Tuning& tuning(int keypoint_count) const {
    return keypoint_count > 0 ? for_poses : for_boxes;
  }
  FL_FN float sigma(int keypoint, int keypoint_count) const {
    return keypoint_count == sigma_count ? sigmas[keypoint] : other_sigma;
  }
  /// Of one frame. More than tracks, as a crowd brings many weak ones.
  FL_FN int max_detections() const { return 2 * max_tracks + 256; }
};

}  // namespace framelane::track

#endif
