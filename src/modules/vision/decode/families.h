// The families of detector, with the preprocessing and limits that their authors use.
#pragma once

#include <span>
#include <string_view>

namespace framelane::vision::decode {

struct Family {
  std::string_view name;
  /// The family whose tensors look the same. This one is then used only when it is named.
  std::string_view looks_like;

  std::string_view color = "rgb";
  std::string_view fit = "letterbox";
  std::string_view filter = "bilinear";
  int fill = 114;
  double scale = 1.0 / 255;
  std::span<const double> mean;    ///< Subtracted after scaling. None, one, or red's to blue's.
  std::span<const double> stddev;  ///< Divides after that. Likewise.
  int side = 640;                  ///< Of the input, for a model that leaves it open.

  double threshold = 0.25;
  std::string_view suppression = "iou";
  double overlap = 0.45;
  double score_scale = 1;       ///< What its scores reach where YOLO's reach 1.
  std::string_view only_class;  ///< The label of a model with one class.
  std::span<const double> anchors;
};

std::span<const Family> families();
/// `name` must be that of one.
const Family& family_named(std::string_view name);

}  // namespace framelane::vision::decode
