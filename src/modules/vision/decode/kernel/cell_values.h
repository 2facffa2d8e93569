// The score, box and keypoints of one cell, in the pixels of the network's input.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_CELL_VALUES_H
#define FRAMELANE_VISION_DECODE_KERNEL_CELL_VALUES_H

#include "framelane/kernel/detection.h"
#include "modules/vision/decode/kernel/heads.h"

namespace framelane::vision::decode {

using kernel::Detection;
using kernel::Keypoint;
using kernel::saturate;

constexpr int kMostClasses = 8192;

FL_FN bool is_finite(float value) { return fabsf(value) <= 3.4028234e38F; }
FL_FN float sigmoid(float value) { return 1.0F / (1.0F + expf(-value)); }

/// From 0 to 1, and 0 for NaN.
FL_FN float probability(const Heads& heads, float value) {
  return saturate(heads.has_logits ? sigmoid(value) : value);
}

/// The best class's share. A logit that is NaN or positive infinity makes it 0.
FL_FN BestClass softmax_score(const Heads& heads, const Cell& cell) {
  const BestClass best = cell.best_of(cell.grid.classes, heads.class_count);
  if (!heads.has_logits) return {saturate(best.value), best.number};
  float total = 0;
  for (int number = 0; number <= heads.class_count; ++number) {
    total += expf(cell.at(cell.grid.classes, number) - best.value);
  }
  return {saturate(1 / total), best.number};
}

/// May give 0 in place of a score that is not above `threshold`.
FL_FN BestClass score_at(const Heads& heads, const Cell& cell, float threshold) {
  const Grid& grid = cell.grid;
  if (heads.score_coding == ScoreCoding::Softmax) return softmax_score(heads, cell);
  if (heads.score_coding == ScoreCoding::Stated) {
    const float number = cell.at(grid.classes, 0);
    if (!(number >= 0 && number < kMostClasses)) return {0, 0};
    return {probability(heads, cell.at(grid.objectness, 0)), int(number)};
  }
  const bool has_objectness = heads.score_coding != ScoreCoding::Classes;
  const float object = has_objectness ? probability(heads, cell.at(grid.objectness, 0)) : 1.0F;
  const float at_most = heads.score_coding == ScoreCoding::Product ? object : sqrtf(object);
  if (at_most <= threshold) return {0, 0};
  const BestClass best = cell.best_of(grid.classes, heads.class_count);
  const float of_class = probability(heads, best.value);
  if (heads.score_coding == ScoreCoding::GeometricMean) {
    return {sqrtf(object * of_class), best.number};
  }
  if (heads.score_coding == ScoreCoding::WeightedMean) {
    return {powf(object, 0.6F) * powf(of_class, 0.4F), best.number};
  }
  return {object * of_class, best.number};
}

/// The mean of the bins' numbers, weighted by their softmax.
FL_FN float expected_distance(const Cell& cell, int side) {
  float logits[kDistanceBins];
  FL_UNROLL
  for (int bin = 0; bin < kDistanceBins; ++bin) {
    logits[bin] = cell.at(cell.grid.box, side * kDistanceBins + bin);
  }
  float greatest = logits[0];
  for (const float logit : logits) greatest = fmaxf(greatest, logit);
  float total = 0;
  float moment = 0;
  FL_UNROLL
  for (int bin = 0; bin < kDistanceBins; ++bin) {
    const float weight = expf(logits[bin] - greatest);
    total += weight;
    moment += weight * bin;
  }
  return moment / total;
}

FL_FN Detection box_around(float x, float y, float width, float height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

/// Leaves the score and the class at zero.
FL_FN Detection box_at(const Heads& heads, const Cell& cell) {
  const Grid& grid = cell.grid;
  float v[4];
  for (int side = 0; side < 4; ++side) {
    v[side] = heads.box_coding == BoxCoding::Distribution ? expected_distance(cell, side)
                                                          : cell.at(grid.box, side);
  }
  const float x = cell.x;
  const float y = cell.y;
  switch (heads.box_coding) {
    case BoxCoding::Corners:
      return {v[0], v[1], v[2], v[3]};
    case BoxCoding::Distances:
    case BoxCoding::Distribution:
      return {(x + 0.5F - v[0]) * grid.stride_x, (y + 0.5F - v[1]) * grid.stride_y,
              (x + 0.5F + v[2]) * grid.stride_x, (y + 0.5F + v[3]) * grid.stride_y};
    case BoxCoding::Anchored:
      for (float& value : v) value = 2 * (heads.has_logits ? sigmoid(value) : value);
      return box_around((v[0] - 0.5F + x) * grid.stride_x, (v[1] - 0.5F + y) * grid.stride_y,
                        v[2] * v[2] * grid.anchor_width, v[3] * v[3] * grid.anchor_height);
    case BoxCoding::Exponential:
      return box_around((v[0] + x) * grid.stride_x, (v[1] + y) * grid.stride_y,
                        expf(v[2]) * grid.stride_x, expf(v[3]) * grid.stride_y);
    case BoxCoding::Fractions:
      return box_around((tanhf(v[0]) + x) * grid.stride_x, (tanhf(v[1]) + y) * grid.stride_y,
                        sigmoid(v[2]) * grid.width * grid.stride_x,
                        sigmoid(v[3]) * grid.height * grid.stride_y);
    case BoxCoding::Relative:
      return box_around(v[0] * grid.stride_x, v[1] * grid.stride_y, v[2] * grid.stride_x,
                        v[3] * grid.stride_y);
    default:
      return box_around(v[0], v[1], v[2], v[3]);
  }
}

FL_FN Keypoint keypoint_at(const Heads& heads, const Cell& cell, int number) {
  const Grid& grid = cell.grid;
  const int first = number * heads.keypoint_values;
  const float x = cell.at(grid.keypoints, first);
  const float y = cell.at(grid.keypoints, first + 1);
  const bool is_raw = heads.keypoint_coding == KeypointCoding::HalfCells;
  float confidence = 1;
  if (heads.keypoint_values == 3) {
    const float stated = cell.at(grid.keypoints, first + 2);
    confidence = saturate(is_raw ? sigmoid(stated) : stated);
  }
  if (heads.keypoint_coding == KeypointCoding::Pixels) return {x, y, confidence};
  const float cells = is_raw ? 2 : 1;
  return {(x * cells + cell.x) * grid.stride_x, (y * cells + cell.y) * grid.stride_y, confidence};
}

}  // namespace framelane::vision::decode

#endif
