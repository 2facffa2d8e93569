// The parameters of decoding: those of a whole batch, and those of each frame.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_JOB_H
#define FRAMELANE_VISION_DECODE_KERNEL_JOB_H

#include "modules/vision/decode/kernel/block.h"
#include "modules/vision/decode/kernel/cell_values.h"

namespace framelane::vision::decode {

constexpr int kMostKeypoints = 256;

enum class Suppression : int { Iou, Oks, None };

struct Settings {
  Heads heads;
  float threshold = 0;
  float overlap = 0;
  int top_k = 0;
  int candidate_room = 0;  ///< Every candidate has room, but only the best peaks have.
  Suppression suppression = Suppression::Iou;
  bool per_class = true;
  bool writes_sima = false;
  unsigned unwanted_classes[kMostClasses / 32] = {};
  float sigmas[kMostKeypoints] = {};

  FL_FN bool wants(int class_id) const {
    return (unwanted_classes[class_id / 32] >> class_id % 32 & 1) == 0;
  }
};

/// One axis of a Letterbox.
struct AxisMapping {
  float scale;
  float offset;
  float size;  ///< The picture's.

  FL_FN float to_picture(float position) const { return (position - offset) / scale; }
  FL_FN float into_picture(float position) const {
    return fminf(fmaxf(to_picture(position), 0.0F), size);
  }
};

/// All pointers are to the memory of the device that decodes.
struct Job {
  unsigned char* tensors;  ///< Null in a place of the batch that has no frame.
  unsigned char* output;
  AxisMapping x;
  AxisMapping y;

  int found;              ///< Candidates or peaks above the threshold. Must start at 0.
  Key* keys;              ///< Of those that are still in the running, in no order.
  Detection* candidates;  ///< By their keys' index, in the input's pixels.
  int* winners;           ///< Indices of candidates, best first.
  Key* peaks;           ///< BoxCoding::Peaks: in no order. A peak's rank is its candidate's index.
  Keypoint* keypoints;  ///< BoxCoding::Peaks: each candidate's.

  /// Whether it is finite, and covers some of the picture.
  FL_FN bool shows(const Detection& box) const {
    return is_finite((box.x2 - box.x1) * (box.y2 - box.y1)) &&
           x.into_picture(box.x2) > x.into_picture(box.x1) &&
           y.into_picture(box.y2) > y.into_picture(box.y1);
  }
};

/// In the input's pixels; perhaps not finite.
FL_FN Keypoint keypoint_of(const Heads& heads, const Job& job, int candidate, int number) {
  if (heads.box_coding == BoxCoding::Peaks) {
    return job.keypoints[candidate * heads.keypoint_count + number];
  }
  return keypoint_at(heads, cell_of(heads, job.tensors, candidate), number);
}

}  // namespace framelane::vision::decode

#endif
