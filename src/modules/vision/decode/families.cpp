#include "modules/vision/decode/families.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace framelane::vision::decode {
namespace {

constexpr double kYolov5Anchors[] = {10, 13, 16,  30,  33, 23,  30,  61,  62,
                                     45, 59, 119, 116, 90, 156, 198, 373, 326};
constexpr double kYolov7Anchors[] = {12, 16, 19,  36,  40,  28,  36,  75,  76,
                                     55, 72, 146, 142, 110, 192, 243, 459, 401};
constexpr double kOne[] = {1};
constexpr double kImageNetMean[] = {0.485, 0.456, 0.406};
constexpr double kImageNetStddev[] = {0.229, 0.224, 0.225};

constexpr Family kFamilies[] = {
    {.name = "yolov5", .anchors = kYolov5Anchors},
    {.name = "yolov7", .looks_like = "yolov5", .anchors = kYolov7Anchors},
    {.name = "yolov8", .overlap = 0.7},
    {.name = "yolov8-pose", .fit = "top_left", .overlap = 0.65, .only_class = "person"},
    {.name = "yolo26", .suppression = "none", .overlap = 0.7},
    {.name = "yolox", .color = "bgr", .fit = "top_left", .scale = 1, .threshold = 0.3},
    {.name = "fastestdet",
     .color = "bgr",
     .fit = "stretch",
     .filter = "area",
     .side = 352,
     .threshold = 0.65},
    {.name = "movenet",
     .fit = "top_left",
     .fill = 0,
     .scale = 1 / 127.5,
     .mean = kOne,
     .side = 512,
     .threshold = 0.15,
     .suppression = "none",
     .overlap = 0.5,
     .score_scale = 0.6,
     .only_class = "person"},
    {.name = "yunet",
     .color = "bgr",
     .fit = "top_left",
     .fill = 0,
     .scale = 1,
     .threshold = 0.6,
     .overlap = 0.3,
     .only_class = "face"},
    {.name = "detr",
     .fit = "stretch",
     .mean = kImageNetMean,
     .stddev = kImageNetStddev,
     .side = 800,
     .threshold = 0.7,
     .suppression = "none",
     .overlap = 0.7},
};

}  // namespace

std::span<const Family> families() { return kFamilies; }

const Family& family_named(std::string_view name) {
  const Family* found = std::ranges::find(kFamilies, name, &Family::name);
  if (found == std::end(kFamilies)) throw std::logic_error("no family " + std::string(name));
  return *found;
}

}  // namespace framelane::vision::decode
