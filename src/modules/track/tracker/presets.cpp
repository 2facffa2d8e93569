#include "modules/track/tracker/presets.h"

namespace framelane::track {
namespace {

// Each row of `axes` is an AxisModel: for x, y, width and height.

/// People who walk, seen by a camera that may move.
constexpr Tuning kSteady{
    .thresholds = {.low = 0.11,
                   .high = 0.5,
                   .birth = 0.5,
                   .credit = 0.11,
                   .proof = 0.69,
                   .least_scale = 0.8,
                   .crowding = 0.61},
    .patience = 2,
    .box = {.axes = {{0.011, 0.0063, 0.11, 0.052, 0.0063, 0.35},
                     {0.018, 0.0024, 0.17, 0.041, 0.024, 0.52},
                     {0.0061, 0.0011, 0.027, 0.13, 0.024, 0.33},
                     {0.006, 0.0011, 0.027, 0.078, 0.024, 0.47}},
            .travel = {.gain = 0.58, .brisk = 0.0073, .noise = 0.34},
            .anchor = 0.21,
            .doubt = 21,
            .robustness = 0.0053,
            .adaptation = 0.75},
    .camera = {.shift = 0.81, .speed = 0.25, .caution = 0.15},
    .cues = {.margin = 0.55,
             .height = 0.75,
             .sides = 0.074,
             .top = 0.015,
             .bottom = 0.075,
             .tail = 4.2,
             .vagueness = 0.025,
             .direction = 0.025,
             .score = 0.66,
             .score_after_loss = 0.97,
             .track_score = 0.46,
             .score_change = 0.061,
             .loss = -0.0072,
             .long_loss = 0.3},
    .allowances = {.high = -0.32, .low = -0.11, .unconfirmed = 0.15, .lost = -0.2}};

/// Shapes that change from frame to frame. The bottom edge is what stays put.
constexpr Tuning kAgile{.thresholds = {.low = 0.17,
                                       .high = 0.3,
                                       .birth = 0.68,
                                       .credit = 0.12,
                                       .proof = 0.5,
                                       .least_scale = 0.8,
                                       .crowding = 0.47},
                        .patience = 3,
                        .box = {.axes = {{0.0051, 0.005, 0.01, 0.0076, 0.00052, 0.032},
                                         {0.0027, 0.00069, 0.005, 0.015, 0.2, 0.022},
                                         {0.14, 0.00056, 0.01, 0.14, 0.35, 0.01},
                                         {0.09, 0.00056, 0.01, 0.02, 0.35, 0.018}},
                                .travel = {.gain = 0.61, .brisk = 0.013, .noise = 1},
                                .anchor = 1,
                                .doubt = 590,
                                .robustness = 0.14,
                                .adaptation = 0.46},
                        .camera = {.shift = 0.93, .speed = 0.082, .caution = 6.5},
                        .cues = {.margin = 0.54,
                                 .height = 0.61,
                                 .sides = 0.003,
                                 .top = 0.012,
                                 .bottom = 0.14,
                                 .tail = 0.69,
                                 .vagueness = 0.09,
                                 .direction = 0.083,
                                 .score = 0.93,
                                 .score_after_loss = 0.24,
                                 .track_score = 0.24,
                                 .score_change = 0.57,
                                 .loss = 0.14,
                                 .long_loss = 0},
                        .allowances = {.high = 0.89, .low = 0.34, .unconfirmed = 1, .lost = 0.46}};

/// A pose's score is a mean over keypoints, some of them hidden, so it runs lower than a box's. Its
/// box is only their bounds, and counts for less.
constexpr Tuning kPoses{
    .thresholds = {.low = 0.1,
                   .high = 0.1,
                   .birth = 0.3,
                   .credit = 0.45,
                   .proof = 0.9,
                   .least_scale = 0.6,
                   .crowding = 0.93},
    .patience = 2,
    .box = {.axes = {{0.0095, 0.012, 0.47, 0.037, 0.0006, 0.49},
                     {0.13, 0.00015, 0.95, 0.067, 0.57, 0.55},
                     {0.0021, 0.001, 0.044, 0.21, 0.098, 0.48},
                     {0.02, 0.001, 0.044, 0.053, 0.098, 0.92}},
            .travel = {.gain = 0.59, .brisk = 0.0038, .noise = 0.083},
            .anchor = 0.35,
            .doubt = 11,
            .robustness = 0.17,
            .adaptation = 0.94},
    .keypoint = {.noise = {0.0072, 0.05, 0.00028, 0.0021},
                 .first_speed = 0.1,
                 .measurement_noise = 0.028,
                 .drag = 0.094,
                 .persistence = 0.45,
                 .tolerance = 0.38,
                 .leniency = 0.5},
    .camera = {.shift = 0.57, .speed = 0.32, .caution = 33},
    .cues = {.margin = 0.21,
             .height = 0.77,
             .sides = 0.067,
             .top = 0.017,
             .bottom = 0.059,
             .tail = 3.8,
             .vagueness = 0.063,
             .direction = 0.0073,
             .score = 0.48,
             .score_after_loss = 0.6,
             .track_score = 0.061,
             .score_change = 0.17,
             .loss = -0.12,
             .long_loss = 0.38,
             .pose = 0.83},
    .allowances = {.high = 0.32, .low = 0.063, .unconfirmed = 0.018, .lost = 0.16}};

constexpr float kAgilePoseNoise = 2;

}  // namespace

Tuning box_tuning(Preset preset) { return preset == Preset::Agile ? kAgile : kSteady; }

Tuning pose_tuning(Preset preset) {
  Tuning tuning = kPoses;
  if (preset == Preset::Default) return tuning;
  for (AxisModel& axis : tuning.box.axes) axis.position_noise *= kAgilePoseNoise;
  for (float& noise : tuning.keypoint.noise) noise *= kAgilePoseNoise;
  tuning.patience = kAgile.patience;
  return tuning;
}

}  // namespace framelane::track
