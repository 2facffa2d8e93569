// Whether two candidates are the same object.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_OVERLAP_H
#define FRAMELANE_VISION_DECODE_KERNEL_OVERLAP_H

#include "core/kernel/boxes.h"
#include "modules/vision/decode/kernel/job.h"

namespace framelane::vision::decode {

/// Keypoints are compared only where both have more confidence than this.
constexpr float kLeastComparedConfidence = 0.2F;

/// COCO's keypoint similarity, with the mean of the boxes' areas. Their IoU, for poses that have
/// no visible keypoint in common.
FL_FN float oks(const Settings& settings, const Job& job, int first, int second) {
  const Detection& box = job.candidates[first];
  const Detection& other_box = job.candidates[second];
  const float area = (area_of(box) + area_of(other_box)) / 2;
  float total = 0;
  int compared = 0;
  for (int number = 0; number < settings.heads.keypoint_count; ++number) {
    const Keypoint a = keypoint_of(settings.heads, job, first, number);
    const Keypoint b = keypoint_of(settings.heads, job, second, number);
    const float squared = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
    if (fminf(a.confidence, b.confidence) <= kLeastComparedConfidence) continue;
    if (!is_finite(squared)) continue;
    const float sigma = settings.sigmas[number];
    total += expf(-squared / (8 * sigma * sigma * area));
    ++compared;
  }
  return compared > 0 ? total / compared : iou(box, other_box);
}

FL_FN bool suppresses(const Settings& settings, const Job& job, int winner, int other) {
  if (settings.suppression == Suppression::None) return false;
  const Detection& a = job.candidates[winner];
  const Detection& b = job.candidates[other];
  if (settings.per_class && a.class_id != b.class_id) return false;
  const bool by_keypoints = settings.suppression == Suppression::Oks;
  return (by_keypoints ? oks(settings, job, winner, other) : iou(a, b)) > settings.overlap;
}

}  // namespace framelane::vision::decode

#endif
