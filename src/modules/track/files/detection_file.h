#pragma once

#include <deque>
#include <vector>

#include "modules/track/files/detection_rows.h"

namespace framelane::track_files {

struct FrameDetections {
  std::vector<kernel::Detection> detections;
  std::vector<kernel::Keypoint> keypoints;  ///< The same number for each detection.
};

/// Rows gathered by frame, each frame's in the order in which they stand. A file is checked to its
/// end first, and is held in memory only if its frames are out of order. A pipe is read as it
/// comes.
class DetectionFile {
 public:
  /// Throws Error, as next_frame() may.
  explicit DetectionFile(DetectionRows rows);

  int keypoint_count() const { return rows_.keypoint_count(); }
  bool has_rows_left() const { return waiting_ != nullptr || !held_.empty(); }
  /// Frame 1, then 2, and so on without end. Valid until the next call.
  const FrameDetections& next_frame();

 private:
  struct HeldRow {
    uint64_t frame;
    size_t first_keypoint;
    kernel::Detection detection;
  };

  bool check_and_find_order();
  void hold_all();
  void check_room(size_t detections) const;

  DetectionRows rows_;
  uint64_t frame_ = 0;
  FrameDetections gathered_;
  const DetectionRow* waiting_ = nullptr;  // The first row of a later frame.
  std::deque<HeldRow> held_;
  std::deque<kernel::Keypoint> held_keypoints_;
};

}  // namespace framelane::track_files
