#include <algorithm>

#include "modules/vision/decode/layouts.h"

namespace framelane::vision::decode {
namespace {

constexpr int kAnchors = 3;
/// What exporters keep of a model that suppresses by itself.
constexpr int kUsualFinishedRows = 300;
/// DETR keeps COCO's own numbers for its 80 classes, which have gaps.
constexpr int kCocoCategories = 91;

Grid grid_of_stride(const Hints& hints, double stride) {
  return {.width = cells_along(hints.input_width, static_cast<int>(stride)),
          .height = cells_along(hints.input_height, static_cast<int>(stride)),
          .stride_x = static_cast<float>(stride),
          .stride_y = static_cast<float>(stride)};
}

int64_t cells_of_stride(const Hints& hints, double stride) {
  const Grid grid = grid_of_stride(hints, stride);
  return int64_t{grid.width} * grid.height;
}

/// The strides whose grids make `rows` candidates; empty if no usual ones do.
std::vector<double> strides_for(int rows, int anchors, const Hints& hints) {
  const std::vector<double> choices[] = {hints.strides,  {8, 16, 32},        {8, 16, 32, 64},
                                         {4, 8, 16, 32}, {4, 8, 16, 32, 64}, {16, 32}};
  for (const std::vector<double>& strides : choices) {
    int64_t cells = 0;
    for (const double stride : strides) cells += cells_of_stride(hints, stride);
    if (cells * anchors == rows) return strides;
  }
  return {};
}

/// Decoded boxes need no grids, so any number of them will do if the family is named.
bool is_plausible(const Reading& reading, const Output& output, const Hints& hints) {
  return !reading.strides.empty() || (!hints.family.empty() && output.width > output.channels);
}

void read_yolov5(const Output& output, const Hints& hints, Readings& readings) {
  Reading reading{"yolov5",
                  {.score_coding = ScoreCoding::Product, .class_count = output.channels - 5},
                  strides_for(output.width, kAnchors, hints),
                  true};
  add_grid(reading.heads, with_objectness({.width = output.width, .height = 1}, output.field()));
  if (is_plausible(reading, output, hints)) readings.push_back(std::move(reading));
}

void read_yolox(const Output& output, const Hints& hints, Readings& readings) {
  Reading reading{"yolox",
                  {.box_coding = BoxCoding::Exponential,
                   .score_coding = ScoreCoding::Product,
                   .class_count = output.channels - 5},
                  strides_for(output.width, 1, hints),
                  output.spec.layout != TensorLayout::ChannelsFirst};
  for (const double stride : reading.strides) {
    Field first = output.field();
    first.first_cell = reading.heads.candidate_count;
    add_grid(reading.heads, with_objectness(grid_of_stride(hints, stride), first));
  }
  if (!reading.strides.empty()) readings.push_back(std::move(reading));
}

void read_yolov8(const Output& output, const Hints& hints, Readings& readings) {
  const auto add = [&](int classes, int keypoints, int values) {
    if (classes < 1 || 4 + classes + keypoints * values != output.channels) return;
    Reading reading{
        keypoints > 0 ? "yolov8-pose" : "yolov8",
        {.class_count = classes, .keypoint_count = keypoints, .keypoint_values = values},
        strides_for(output.width, 1, hints),
        keypoints == 0 && output.spec.layout == TensorLayout::ChannelsFirst};
    add_grid(reading.heads, {.width = output.width,
                             .height = 1,
                             .box = output.field(),
                             .classes = output.field(4),
                             .keypoints = output.field(4 + classes)});
    if (is_plausible(reading, output, hints)) readings.push_back(std::move(reading));
  };
  const int rest = output.channels - 4;
  add(rest, 0, 3);
  const int classes = std::max(hints.class_count, 1);
  const int keypoints = hints.keypoint_count;
  if (keypoints > 0) {
    add(rest - 3 * keypoints, keypoints, 3);
    add(classes, keypoints, 2);
  } else if (rest > classes) {
    add(classes, (rest - classes) / 3, 3);
  }
}

/// Rows of two corners, a score, a class and perhaps keypoints.
void read_finished(const Output& output, const Hints& hints, Readings& readings) {
  if (output.channels < 6 || output.channels % 3 != 0) return;
  if (output.spec.layout == TensorLayout::ChannelsFirst) return;
  const int keypoints = (output.channels - 6) / 3;
  const bool is_expected = keypoints == hints.keypoint_count || keypoints == 17;
  if (!is_expected || (output.width != kUsualFinishedRows && hints.family != "yolo26")) return;
  Reading reading{.family = "yolo26",
                  .heads = {.box_coding = BoxCoding::Corners,
                            .score_coding = ScoreCoding::Stated,
                            .class_count = hints.class_count,
                            .keypoint_count = keypoints},
                  .is_customary = true};
  Grid grid = with_objectness({.width = output.width, .height = 1}, output.field());
  grid.keypoints = output.field(6);
  add_grid(reading.heads, grid);
  readings.push_back(std::move(reading));
}

/// For each stride: the class and the objectness, in either order, the box and five points.
void read_yunet(Outputs outputs, const Hints& hints, Readings& readings) {
  constexpr int kChannels[] = {1, 1, 4, 10};
  if (outputs.size() % 4 != 0 || outputs.size() / 4 > kMostGrids) return;
  std::ranges::sort(outputs, {}, [](const Output& o) { return std::pair(-o.width, o.channels); });
  Reading reading{"yunet",
                  {.box_coding = BoxCoding::Exponential,
                   .score_coding = ScoreCoding::GeometricMean,
                   .keypoint_coding = KeypointCoding::Cells,
                   .keypoint_count = 5,
                   .keypoint_values = 2}};
  for (const Output* level = outputs.data(); level != outputs.data() + outputs.size(); level += 4) {
    for (int part = 0; part < 4; ++part) {
      if (level[part].width != level->width || level[part].channels != kChannels[part]) return;
    }
    double stride = 1;
    while (cells_of_stride(hints, stride) > level->width) stride *= 2;
    if (cells_of_stride(hints, stride) != level->width) return;
    Grid grid = grid_of_stride(hints, stride);
    grid.classes = level[0].field();
    grid.objectness = level[1].field();
    grid.box = level[2].field();
    grid.keypoints = level[3].field();
    add_grid(reading.heads, grid);
    reading.strides.push_back(stride);
  }
  readings.push_back(std::move(reading));
}

/// Each query's logits and its box. RT-DETR and others have these shapes too, but no class for
/// "no object", so the number of classes must bear this reading out unless the family is named.
void read_detr(const Outputs& outputs, const Hints& hints, Readings& readings) {
  const bool boxes_lead = outputs[1].channels != 4 || outputs[1].spec.name == "logits";
  const Output& boxes = outputs[boxes_lead ? 0 : 1];
  const Output& logits = outputs[boxes_lead ? 1 : 0];
  if (boxes.spec.layout == TensorLayout::ChannelsFirst) return;
  if (boxes.channels != 4 || logits.channels < 2 || logits.width != boxes.width) return;
  const int classes = logits.channels - 1;
  if (classes != hints.class_count && classes != kCocoCategories && hints.family != "detr") return;
  Reading reading{"detr",
                  {.box_coding = BoxCoding::Relative,
                   .score_coding = ScoreCoding::Softmax,
                   .has_logits = true,
                   .class_count = classes}};
  add_grid(reading.heads, {.width = boxes.width,
                           .height = 1,
                           .stride_x = static_cast<float>(hints.input_width),
                           .stride_y = static_cast<float>(hints.input_height),
                           .box = boxes.field(),
                           .classes = logits.field()});
  readings.push_back(std::move(reading));
}

}  // namespace

void read_rows(const Outputs& outputs, const Hints& hints, Readings& readings) {
  if (!std::ranges::all_of(outputs, &Output::is_row)) return;
  if (outputs.size() == 2) return read_detr(outputs, hints, readings);
  if (outputs.size() != 1) return read_yunet(outputs, hints, readings);
  const Output& output = outputs.front();
  if (output.channels > 5) {
    read_yolov5(output, hints, readings);
    read_yolox(output, hints, readings);
  }
  read_yolov8(output, hints, readings);
  read_finished(output, hints, readings);
}

}  // namespace framelane::vision::decode
