// Choosing the detections to track. Nothing that is not finite gets past here.
#ifndef FRAMELANE_TRACK_KERNEL_INTAKE_H
#define FRAMELANE_TRACK_KERNEL_INTAKE_H

#include "modules/track/tracker/kernel/scene.h"

namespace framelane::track {

/// Within these, no variance overflows or vanishes.
constexpr float kFarthest = 1e7F;
constexpr float kLeastSide = 1e-4F;

FL_FN bool is_in_range(float position) { return fabsf(position) <= kFarthest; }

FL_FN bool is_visible(const kernel::Keypoint& keypoint) {
  return (int(keypoint.confidence >= KeypointFilter::kLeastConfidence) &
          int(is_in_range(keypoint.x)) & int(is_in_range(keypoint.y))) != 0;
}

FL_FN Box box_of(const kernel::Detection& detection) {
  return {detection.x1, detection.y1, detection.x2, detection.y2};
}

/// Zero for a detection that is of no use.
FL_FN float usable_score(const kernel::DetectionList& detections, int index) {
  constexpr float kLargestFloat = 3.4e38F;
  const kernel::Detection detection = detections[index];
  const Box box = box_of(detection);
  if (!(is_in_range(box.x1) && is_in_range(box.y1) && is_in_range(box.x2) && is_in_range(box.y2) &&
        box.width() >= kLeastSide && box.height() >= kLeastSide && detection.score > 0 &&
        detection.score <= kLargestFloat)) {
    return 0;
  }
  for (int keypoint = 0; keypoint < detections.keypoint_count; ++keypoint) {
    if (is_visible(detections.keypoints(index)[keypoint])) return detection.score;
  }
  return detections.keypoint_count == 0 ? detection.score : 0;
}

FL_FN float estimated_scale(const Scene& scene) {
  constexpr float kUsualTopScore = 0.85F;
  return lesser(
      greater(scene.ledger.top_score / kUsualTopScore, scene.tuning.thresholds.least_scale), 1.0F);
}

/// Only frames that could start a track count, so weak ones cannot wear the estimate down.
template <class Block>
FL_FN float rate_scores(const Block& block, Scene& scene, int count) {
  constexpr int kMemory = 100;
  const auto score_bits = [&](int index) {
    return int(bits_of(usable_score(scene.job.detections, index)));
  };
  const float best = lesser(float_from_bits(block.greatest(count, score_bits)), 1.0F);
  Ledger& ledger = scene.ledger;
  if (best >= scene.tuning.thresholds.birth * estimated_scale(scene)) {
    ledger.frames_rated = lesser(ledger.frames_rated + 1, kMemory);
    ledger.top_score += (best - ledger.top_score) / float(ledger.frames_rated);
  }
  return estimated_scale(scene);
}

template <class Block>
FL_FN float score_scale(const Block& block, Scene& scene, int count) {
  constexpr float kNearlyOne = 0.999999F;  // So that rounding lets the very score pass.
  const Settings& settings = scene.settings;
  if (settings.birth_score > 0) {
    return settings.birth_score / scene.tuning.thresholds.birth * kNearlyOne;
  }
  return settings.score_scale > 0 ? settings.score_scale : rate_scores(block, scene, count);
}

template <class Block>
FL_FN void gather_keypoints(const Block& block, const Scene& scene) {
  const int count = scene.keypoint_count;
  const Scratch& scratch = scene.scratch;
  block.each_in_rows(scene.column_count, count, [&](int column) {
    return [keypoints = scene.job.detections.keypoints(scratch.columns[column].index),
            xs = scratch.xs + column * count, ys = scratch.ys + column * count,
            confidences = scratch.confidences + column * count](int number) {
      const kernel::Keypoint& keypoint = keypoints[number];
      const bool is_seen = is_visible(keypoint);
      xs[number] = pick(is_seen, keypoint.x, 0);
      ys[number] = pick(is_seen, keypoint.y, 0);
      confidences[number] = pick(is_seen, lesser(keypoint.confidence, 1.0F), 0);
    };
  });
  block.each(count, [&](int number) {
    const float sigma = scene.settings.sigma(number, count) * scene.tuning.keypoint.tolerance;
    scratch.spreads[number] = 8 * square(sigma);
  });
}

/// Makes the columns from the frame's `count` detections, in their order.
template <class Block>
FL_FN void take_detections(const Block& block, Scene& scene, int count) {
  const kernel::DetectionList& detections = scene.job.detections;
  const float scale = score_scale(block, scene, count);
  const float given_least = scene.settings.least_score;
  const float least = given_least >= 0 ? given_least : scene.tuning.thresholds.low * scale;
  const auto key = [&](int index) {
    const float score = usable_score(detections, index);
    return score > 0 && score >= least ? key_of(score, index) : 0;
  };
  const int room = scene.settings.max_detections();
  const Key bar = count > room ? bar_for(block, count, room, key) : 0;
  if (bar > 0) note_overflow(block, scene.job);
  scene.column_count = block.compact(
      count, [&](int index) { return key(index) > bar; },
      [&](int index, int column) {
        const kernel::Detection& detection = detections[index];
        const Box box = box_of(detection);
        const float score = lesser(detection.score / scale, 1.0F);
        scene.scratch.columns[column] = {box,   box,     score,   detection.class_id,
                                         index, kSingle, kSingle, {}};
        const float edges[] = {box.x1, box.y1, box.x2, box.y2};
        FL_UNROLL
        for (int edge = 0; edge < 4; ++edge) {
          scene.scratch.edges[edge * scene.scratch.edge_stride + column] = edges[edge];
        }
      });
  if (scene.keypoint_count > 0) gather_keypoints(block, scene);
}

}  // namespace framelane::track

#endif
