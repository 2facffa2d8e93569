#include "modules/vision/faces/face_window.h"

#include <algorithm>
#include <cmath>

namespace framelane::faces {

FaceWindow::FaceWindow(const kernel::DetectionList& faces, int index, double margin, int width,
                       int height)
    : half_width_(width / 2.0), half_height_(height / 2.0) {
  const kernel::Detection& face = faces[index];
  centre_x_ = (double{face.x1} + face.x2) / 2;
  centre_y_ = (double{face.y1} + face.y2) / 2;
  scale_ =
      margin * std::max({face.x2 - face.x1, face.y2 - face.y1, 1.0F}) / std::min(width, height);
  if (faces.keypoint_count >= 2) {
    const kernel::Keypoint* eyes = faces.keypoints(index);
    angle_ = std::atan2(double{eyes[1].y} - eyes[0].y, double{eyes[1].x} - eyes[0].x);
  }
}

std::vector<double> FaceWindow::matrix() const {
  const double cosine = std::cos(angle_) / scale_;
  const double sine = std::sin(angle_) / scale_;
  // Affine counts from the centre of the first pixel, and everything else from its corner.
  const double x = centre_x_ - 0.5;
  const double y = centre_y_ - 0.5;
  return {cosine, sine,   half_width_ - 0.5 - cosine * x - sine * y,
          -sine,  cosine, half_height_ - 0.5 + sine * x - cosine * y};
}

std::array<float, 3> FaceWindow::to_picture(const std::array<float, 3>& landmark) const {
  const double x = (landmark[0] - half_width_) * scale_;
  const double y = (landmark[1] - half_height_) * scale_;
  const double cosine = std::cos(angle_);
  const double sine = std::sin(angle_);
  return {static_cast<float>(centre_x_ + cosine * x - sine * y),
          static_cast<float>(centre_y_ + sine * x + cosine * y),
          static_cast<float>(landmark[2] * scale_)};
}

}  // namespace framelane::faces
