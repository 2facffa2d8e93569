#include "core/property_specs.h"
#include "modules/vision/decode/families.h"
#include "modules/vision/decode/kernel/job.h"
#include "modules/vision/decode/values.h"

namespace framelane::vision::decode {
namespace {

constexpr int kMostDetections = 10000;

PropertySpec family_property() {
  PropertySpec spec{.name = "family",
                    .type = PropertyType::Choice,
                    .key_class = KeyClass::Derived,
                    .choice_aliases = {{"yolo11", "yolov8"},
                                       {"yolov11", "yolov8"},
                                       {"yolov9", "yolov8"},
                                       {"yolo11-pose", "yolov8-pose"},
                                       {"yolov11-pose", "yolov8-pose"},
                                       {"yolov10", "yolo26"}},
                    .help = "The kind of detector. Unset, the tensors' shapes tell."};
  for (const Family& family : families()) spec.choices.emplace_back(family.name);
  return spec;
}

PropertySpec live_fraction(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Float,
          .key_class = KeyClass::Runtime,
          .min = 0,
          .max = 1,
          .help = std::move(help)};
}

}  // namespace

std::vector<PropertySpec> box_decode_properties() {
  return {
      family_property(),
      live_fraction("threshold", "Scores must be above this. Unset, it is the family's."),
      live_fraction("confidenceThreshold",
                    "The face modules' name for threshold. Once set, it wins."),
      live_fraction("overlap",
                    "A detection goes if its IoU or OKS with a better one is above this. Unset, it "
                    "is the family's."),
      {.name = "top_k",
       .type = PropertyType::Int,
       .key_class = KeyClass::Runtime,
       .default_value = int64_t{300},
       .min = 1,
       .max = kMostDetections,
       .help = "The most detections in a frame."},
      {.name = "suppression",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Derived,
       .choices = {"iou", "oks", "none"},
       .help = "Whether overlap is of boxes or of keypoints. Unset, it is the family's."},
      {.name = "per_class",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Only detections of the same class suppress each other."},
      {.name = "classes",
       .key_class = KeyClass::Derived,
       .help = "The labels or numbers of the classes to keep, with commas. Unset keeps all."},
      {.name = "labels",
       .key_class = KeyClass::Derived,
       .help = "A file with one label a line, or coco. Unset, they are the model's, or COCO's for "
               "80 classes."},
      {.name = "output",
       .type = PropertyType::Choice,
       .default_value = std::string("records"),
       .choices = {"records", "sima"},
       .help = "Records of detections, or the bytes of SiMa's box records as a tensor."},
      derived_property("class_count", PropertyType::Int,
                       "The number of classes that the model scores.", 1, kMostClasses),
      derived_property("keypoint_count", PropertyType::Int,
                       "The number of keypoints of a detection.", 0, kMostKeypoints),
      derived_property("strides", PropertyType::Numbers, "The input pixels to a cell of each grid.",
                       1, kMaxImageSide),
      derived_property("anchors", PropertyType::Numbers,
                       "For raw YOLOv5 and YOLOv7 heads: widths and heights in input pixels, in "
                       "pairs, the finest grid's first.",
                       0, kMaxImageSide),
      derived_property("sigmas", PropertyType::Numbers,
                       "For OKS: one for each keypoint, or one for all. Unset, they are COCO's for "
                       "17 keypoints, and else 0.05.",
                       0.001, 1),
      {.name = "scores",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Derived,
       .choices = {"logits", "probabilities"},
       .help = "Whether scores still need a sigmoid or a softmax. Unset, those of raw heads do."},
      derived_property("input_width", PropertyType::Int, "The width of the network's input.", 1,
                       kMaxImageSide),
      derived_property("input_height", PropertyType::Int, "The height of the network's input.", 1,
                       kMaxImageSide),
      derived_property("picture_width", PropertyType::Int,
                       "For tensors that no Preprocess made: the picture's width before a centred "
                       "letterbox. Unset, it is the input's.",
                       1, kMaxImageSide),
      derived_property("picture_height", PropertyType::Int,
                       "The height that goes with picture_width.", 1, kMaxImageSide),
  };
}

void choose_output_kind(const Properties& properties, Pins& pins) {
  const bool is_sima = properties.text("output") == "sima";
  pins.outputs[0].kinds = {is_sima ? FrameKind::Tensor : FrameKind::Records};
}

}  // namespace framelane::vision::decode
