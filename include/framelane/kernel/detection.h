// The record of one detected object. This file compiles under NVRTC, after kernel/pixel.h, and for
// the host.
#ifndef FRAMELANE_KERNEL_DETECTION_H
#define FRAMELANE_KERNEL_DETECTION_H

#ifndef __CUDACC__
#include "framelane/kernel/pixel.h"
#endif

namespace framelane::kernel {

/// Positions are in the picture's pixels, from the corner of the first one, and always finite. A
/// keypoint may lie outside the picture.
struct Keypoint {
  float x;
  float y;
  float confidence;  ///< From 0 to 1.
};

/// In a record, its keypoints follow it. A detector's box lies within the picture.
struct Detection {
  float x1;
  float y1;
  float x2;
  float y2;
  float score;
  int class_id;
};

/// What a record of a tracked object adds, after its keypoints.
struct TrackTag {
  int id;         ///< From 1 within a stream, and never used again there.
  int detection;  ///< Its detection's place in the frame that the tracker was given, from 0.
  int age;        ///< Frames since the track began.
};

/// The content of a frame of detections or of tracks, in whichever memory it is: a header that
/// starts with their number, then the records, in the order of the detections.
struct DetectionList {
  static constexpr int kHeaderBytes = 16;

  unsigned char* content;
  int keypoint_count;
  bool has_tags = false;  ///< Whether these are tracks.

  FL_FN int record_bytes() const {
    return int(sizeof(Detection) + keypoint_count * sizeof(Keypoint) +
               (has_tags ? sizeof(TrackTag) : 0));
  }
  FL_FN unsigned& count() const { return *reinterpret_cast<unsigned*>(content); }
  FL_FN Detection& operator[](int index) const {
    return *reinterpret_cast<Detection*>(content + kHeaderBytes + index * record_bytes());
  }
  FL_FN Keypoint* keypoints(int index) const {
    return reinterpret_cast<Keypoint*>(&(*this)[index] + 1);
  }
  FL_FN TrackTag& tag(int index) const {
    return *reinterpret_cast<TrackTag*>(keypoints(index) + keypoint_count);
  }
};

struct TrailPoint {
  float x;
  float y;
};

/// Where a track has been: the middle of its box's lower edge, each time that it was seen.
struct Trail {
  static constexpr int kLength = 32;

  int count;
  TrailPoint points[kLength];  ///< The newest first, which is this frame's.
};

}  // namespace framelane::kernel

#endif
