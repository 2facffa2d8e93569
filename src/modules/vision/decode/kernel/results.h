// Writing the winners out, in the picture's pixels.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_RESULTS_H
#define FRAMELANE_VISION_DECODE_KERNEL_RESULTS_H

#include "modules/vision/decode/kernel/job.h"

namespace framelane::vision::decode {

/// SiMa's records are a uint32 count, `top_k` of these, then `top_k` poses if there are any.
struct SimaBox {
  int x;
  int y;
  int width;
  int height;
  float score;
  int class_id;
};

struct SimaKeypoint {
  unsigned x;
  unsigned y;
  float visibility;
};

/// Its records have room for COCO's skeleton and no other.
FL_FN int sima_keypoint_count(const Heads& heads) { return heads.keypoint_count == 17 ? 17 : 0; }

FL_FN Detection placed_box(const Job& job, int place) {
  const Detection& box = job.candidates[job.winners[place]];
  return {job.x.into_picture(box.x1),
          job.y.into_picture(box.y1),
          job.x.into_picture(box.x2),
          job.y.into_picture(box.y2),
          box.score,
          box.class_id};
}

FL_FN Keypoint placed_keypoint(const Heads& heads, const Job& job, int place, int number) {
  const Keypoint keypoint = keypoint_of(heads, job, job.winners[place], number);
  const float x = job.x.to_picture(keypoint.x);
  const float y = job.y.to_picture(keypoint.y);
  return is_finite(x) && is_finite(y) ? Keypoint{x, y, keypoint.confidence} : Keypoint{0, 0, 0};
}

template <class AnyBlock>
FL_FN void write_records(const AnyBlock& block, const Heads& heads, const Job& job, int count) {
  const kernel::DetectionList list{job.output, heads.keypoint_count};
  if (block.is_first()) list.count() = count;
  const int parts = heads.keypoint_count + 1;
  block.each(count * parts, [&](int item) {
    const int place = item / parts;
    const int number = item % parts;
    if (number == heads.keypoint_count) {
      list[place] = placed_box(job, place);
    } else {
      list.keypoints(place)[number] = placed_keypoint(heads, job, place, number);
    }
  });
}

FL_FN SimaBox sima_box(const Detection& box) {
  const int x = int(rintf(box.x1));
  const int y = int(rintf(box.y1));
  return {x, y, int(rintf(box.x2)) - x, int(rintf(box.y2)) - y, box.score, box.class_id};
}

FL_FN SimaKeypoint sima_keypoint(const Job& job, const Keypoint& keypoint) {
  return {unsigned(rintf(fminf(fmaxf(keypoint.x, 0.0F), job.x.size))),
          unsigned(rintf(fminf(fmaxf(keypoint.y, 0.0F), job.y.size))), keypoint.confidence};
}

/// Unused slots are zeroed, as the whole buffer may be stored.
template <class AnyBlock>
FL_FN void write_sima(const AnyBlock& block, const Settings& settings, const Job& job, int count) {
  if (block.is_first()) *reinterpret_cast<unsigned*>(job.output) = count;
  auto* boxes = reinterpret_cast<SimaBox*>(job.output + sizeof(unsigned));
  block.each(settings.top_k, [&](int place) {
    boxes[place] = place < count ? sima_box(placed_box(job, place)) : SimaBox{};
  });
  auto* keypoints = reinterpret_cast<SimaKeypoint*>(boxes + settings.top_k);
  const int in_pose = sima_keypoint_count(settings.heads);
  block.each(settings.top_k * in_pose, [&](int item) {
    const int place = item / in_pose;
    keypoints[item] =
        place < count
            ? sima_keypoint(job, placed_keypoint(settings.heads, job, place, item % in_pose))
            : SimaKeypoint{};
  });
}

}  // namespace framelane::vision::decode

#endif
