#include "modules/track/files/detection_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace framelane::track_files {
namespace {

constexpr size_t kMostInFrame = 65'536;
constexpr size_t kMostHeldBytes = size_t{2} << 30;

}  // namespace

DetectionFile::DetectionFile(DetectionRows rows) : rows_(std::move(rows)) {
  if (rows_.can_rewind()) {
    const bool is_in_order = check_and_find_order();
    rows_.rewind();
    if (!is_in_order) hold_all();
  }
  waiting_ = rows_.next();
}

/// Stops at the first row that is out of order.
bool DetectionFile::check_and_find_order() {
  uint64_t frame = 0;
  size_t count = 0;
  while (const DetectionRow* row = rows_.next()) {
    if (row->frame < frame) return false;
    count = std::exchange(frame, row->frame) == row->frame ? count + 1 : 1;
    check_room(count);
  }
  return true;
}

void DetectionFile::hold_all() {
  std::unordered_map<uint64_t, size_t> counts;
  while (const DetectionRow* row = rows_.next()) {
    check_room(++counts[row->frame]);
    held_.push_back({row->frame, held_keypoints_.size(), row->detection});
    held_keypoints_.insert(held_keypoints_.end(), row->keypoints.begin(), row->keypoints.end());
    if (held_.size() * sizeof(HeldRow) + held_keypoints_.size() * sizeof(kernel::Keypoint) >
        kMostHeldBytes) {
      rows_.refuse("E422", "the rows are out of order, and take more than the limit of 2 GiB",
                   "Sort them by frame first: sort -s -t, -k1,1n");
    }
  }
  std::stable_sort(held_.begin(), held_.end(), [](const HeldRow& left, const HeldRow& right) {
    return left.frame < right.frame;
  });
}

void DetectionFile::check_room(size_t detections) const {
  if (detections <= kMostInFrame) return;
  rows_.refuse("E422", fmt::format("the frame has more than the limit of {} rows", kMostInFrame),
               "Check that the first column is the frame, or leave the weakest detections out.");
}

const FrameDetections& DetectionFile::next_frame() {
  ++frame_;
  auto& [detections, keypoints] = gathered_;
  detections.clear();
  keypoints.clear();
  for (; !held_.empty() && held_.front().frame == frame_; held_.pop_front()) {
    const auto first =
        held_keypoints_.begin() + static_cast<ptrdiff_t>(held_.front().first_keypoint);
    detections.push_back(held_.front().detection);
    keypoints.insert(keypoints.end(), first, first + keypoint_count());
  }
  for (; waiting_ != nullptr && waiting_->frame <= frame_; waiting_ = rows_.next()) {
    if (waiting_->frame < frame_) {
      rows_.refuse("E423",
                   fmt::format("frame {} follows frame {}, but a pipe must be in order",
                               waiting_->frame, frame_),
                   "Read from a file, or sort the rows first: sort -s -t, -k1,1n");
    }
    check_room(detections.size() + 1);
    detections.push_back(waiting_->detection);
    keypoints.insert(keypoints.end(), waiting_->keypoints.begin(), waiting_->keypoints.end());
  }
  return gathered_;
}

}  // namespace framelane::track_files
