// How well each detection suits each track.
#ifndef FRAMELANE_TRACK_KERNEL_BENEFIT_H
#define FRAMELANE_TRACK_KERNEL_BENEFIT_H

#include "modules/track/tracker/kernel/scene.h"

namespace framelane::track {

/// Benefits are whole numbers, of which this many make the weight of IoU.
constexpr float kBenefitUnit = 2048;
constexpr int kLargestBenefit = 32767;
/// Stays negative with any allowance.
constexpr int kNoBenefit = -kLargestBenefit;
constexpr float kUsualSimilarity = 0.3F;

/// OKS, with each keypoint weighted by its confidence and by the track's trust in it, and with room
/// for the forecast's variance. Where few keypoints are shared it tends to kUsualSimilarity.
template <class Team>
FL_FN float keypoint_similarity(const Team& team, const Scene& scene, const Row& track,
                                int column) {
  constexpr float kWhole = 65536;  // Sums of whole numbers are the same in any order.
  constexpr float kPriorWeight = 0.05F * kWhole;
  const int count = scene.keypoint_count;
  const KeypointPlanes& planes = scene.pool.keypoints;
  const float* expected_xs = planes.plane(KeypointPlanes::kXs) + track.slot * count;
  const float* expected_ys = planes.plane(KeypointPlanes::kYs) + track.slot * count;
  const float* variances = planes.plane(KeypointPlanes::kTriangle) + track.slot * count;
  const float* trusts = planes.plane(KeypointPlanes::kTrust) + track.slot * count;
  const float* xs = scene.scratch.xs + column * count;
  const float* ys = scene.scratch.ys + column * count;
  const float* confidences = scene.scratch.confidences + column * count;
  const float* spreads = scene.scratch.spreads;
  const float area = track.box.area();
  const float leniency = 2 * scene.tuning.keypoint.leniency;
  int total = 0;
  int weights = 0;
  for (int number = team.rank(); number < count; number += team.size()) {
    const float distance =
        square(xs[number] - expected_xs[number]) + square(ys[number] - expected_ys[number]);
    const float spread = spreads[number] * area + leniency * fabsf(variances[number]);
    const float weight = confidences[number] * trusts[number] * kWhole;
    total += int(weight * rough_decay(distance, spread));
    weights += int(weight);
  }
  return (float(team.sum(total)) + kPriorWeight * kUsualSimilarity) /
         (float(team.sum(weights)) + kPriorWeight);
}

/// The cosine between the track's speed and the way to the detection; near 0 if either is slow.
FL_FN float alignment(const Row& track, const Box& box) {
  const float frames = float(track.missed + 1);
  const Point way{(box.centre().x - track.last_centre.x) / frames,
                  (box.centre().y - track.last_centre.y) / frames};
  const float slow = 1e-4F * track.box.area();
  return (way.x * track.speed.x + way.y * track.speed.y) /
         (sqrtf(square(way.x) + square(way.y) + slow) *
          sqrtf(square(track.speed.x) + square(track.speed.y) + slow));
}

/// Each edge counts by itself and with heavy tails, as whatever hides an object moves only some.
FL_FN float surprise_at(const Cues& cues, const Row& track, const Box& box) {
  const Box& expected = track.box;
  const float left = 1 + square(box.x1 - expected.x1) * track.side_weight;
  const float right = 1 + square(box.x2 - expected.x2) * track.side_weight;
  return cues.sides * rough_log(left * right) +
         cues.top * rough_log(1 + square(box.y1 - expected.y1) * track.top_weight) +
         cues.bottom * rough_log(1 + square(box.y2 - expected.y2) * track.bottom_weight);
}

/// For boxes that share some height.
FL_FN float box_benefit(const Cues& cues, const Row& track, const Column& detection) {
  constexpr float kUsualHeightOverlap = 0.7F;
  const Box& expected = track.box;
  const Box& box = detection.box;
  const float height = shared_height(expected, box);
  const float margin = cues.margin * (expected.width() + box.width()) / 2;
  const float shared = greater(shared_width(expected, box) + margin, 0.0F) * height;
  const float overlap =
      lesser(shared / ((expected.area() + box.area()) * (1 + cues.margin) - shared), 1.0F);
  const float height_overlap = height / (expected.height() + box.height() - height);
  const float strength = detection.score - kUsualScore;
  const float by_score =
      track.missed > 0
          ? cues.score_after_loss * strength
          : cues.score * strength - cues.score_change * fabsf(detection.score - track.score);
  return track.bias + overlap + cues.height * (height_overlap - kUsualHeightOverlap) + by_score +
         cues.direction * alignment(track, box) - surprise_at(cues, track, box);
}

template <class Block>
FL_FN void weigh_pairs(const Block& block, const Scene& scene) {
  const Cues& cues = scene.tuning.cues;
  const Allowances& allowances = scene.tuning.allowances;
  const float most_to_come = greater(greater(allowances.high, allowances.low),
                                     greater(allowances.unconfirmed, allowances.lost)) +
                             cues.pose * (1 - kUsualSimilarity);
  const Scratch& scratch = scene.scratch;
  const int width = scene.column_count;
  block.each(scene.row_count * width,
             [cells = scratch.benefits](int cell) { cells[cell] = kNoBenefit; });
  each_near_pair(block, scene, [&](int row, int column, const typename Block::Team& team) {
    const Row& track = scratch.rows[row];
    if (track.class_id != scratch.columns[column].class_id) return;
    float benefit = box_benefit(cues, track, scratch.columns[column]);
    if (!(benefit + most_to_come > 0)) return;
    if (scene.keypoint_count > 0) {
      benefit += cues.pose * (keypoint_similarity(team, scene, track, column) - kUsualSimilarity);
    }
    if (team.rank() > 0) return;
    scratch.benefits[row * width + column] =
        short(lesser(benefit * kBenefitUnit, float(kLargestBenefit)));
  });
}

}  // namespace framelane::track

#endif
