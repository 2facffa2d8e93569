// What FaceCrop tells FaceLandmarks, past the network between them.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "framelane/kernel/detection.h"

namespace framelane::faces {

/// Attached to a crop: where it lies in the picture.
class FaceWindow {
 public:
  static constexpr std::string_view kAttachmentName = "face-window";

  /// About the box of a detection, `margin` times its longer side across, and turned so that its
  /// first two keypoints, the eyes, are level. `width` and `height` are the crop's.
  FaceWindow(const kernel::DetectionList& faces, int index, double margin, int width, int height);

  /// For Affine, from the picture to the crop.
  std::vector<double> matrix() const;
  /// A landmark's x, y and depth, from the crop's pixels to the picture's.
  std::array<float, 3> to_picture(const std::array<float, 3>& landmark) const;

 private:
  double centre_x_;
  double centre_y_;
  double half_width_;
  double half_height_;
  double scale_;  ///< The picture's pixels in one of the crop's.
  double angle_ = 0;
};

/// Attached to the frame of detections that follows its crops. That frame is opaque, and so passes
/// the network by, even when there was nothing to crop.
struct EndOfFaces {
  static constexpr std::string_view kAttachmentName = "end-of-faces";
};

}  // namespace framelane::faces
