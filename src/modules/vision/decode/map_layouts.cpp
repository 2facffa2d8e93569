#include <algorithm>
#include <optional>

#include "modules/vision/decode/layouts.h"

namespace framelane::vision::decode {
namespace {

constexpr int kAnchors = 3;
constexpr int kBinChannels = 4 * kDistanceBins;
constexpr int kLargestStride = 256;

/// The maps of one stride, in the order in which they came.
struct Level {
  Grid grid;
  Outputs maps;
};

using Levels = std::vector<Level>;

std::optional<int> stride_of(const Output& map, const Hints& hints) {
  std::vector<double> choices = hints.strides;
  for (int stride = 1; stride <= kLargestStride; stride *= 2) choices.push_back(stride);
  for (const double choice : choices) {
    const auto stride = static_cast<int>(choice);
    if (cells_along(hints.input_width, stride) == map.width &&
        cells_along(hints.input_height, stride) == map.height) {
      return stride;
    }
  }
  return {};
}

/// Finest first. Empty unless every map suits a stride, and every level has maps like the others'.
Levels levels_of(Outputs maps, const Hints& hints) {
  std::ranges::stable_sort(maps, std::greater(),
                           [](const Output& o) { return o.width * o.height; });
  Levels levels;
  for (const Output& map : maps) {
    const std::optional<float> stride = stride_of(map, hints);
    if (!stride) return {};
    if (levels.empty() || levels.back().grid.stride_x != *stride) {
      levels.push_back({{map.width, map.height, 0, *stride, *stride}});
    }
    levels.back().maps.push_back(map);
  }
  const auto content = [](const Output& map) { return std::pair(map.depth, map.channels); };
  for (const Level& level : levels) {
    if (!std::ranges::equal(level.maps, levels[0].maps, {}, content, content)) return {};
  }
  return levels.size() <= kMostGrids ? levels : Levels{};
}

/// `place(grid, maps, anchor)` returns the grid with its fields.
template <class Place>
Reading reading_of(std::string_view family, const Heads& heads, const Levels& levels, int anchors,
                   const Place& place) {
  Reading reading{family, heads};
  for (const Level& level : levels) {
    reading.strides.push_back(level.grid.stride_x);
    for (int anchor = 0; anchor < anchors; ++anchor) {
      add_grid(reading.heads, place(level.grid, level.maps, anchor));
    }
  }
  return reading;
}

/// The anchors are planes of the map, or follow each other in its channels.
void read_anchored(const Levels& levels, Readings& readings) {
  const Output& first = levels[0].maps[0];
  const bool has_planes = first.depth > 1;
  const int anchors = has_planes ? first.depth : kAnchors;
  const int values = has_planes ? first.channels : first.channels / kAnchors;
  if (values <= 5 || (!has_planes && first.channels % kAnchors != 0)) return;
  if (levels.size() * anchors > kMostGrids) return;
  const Heads heads{.box_coding = BoxCoding::Anchored,
                    .score_coding = ScoreCoding::Product,
                    .has_logits = true,
                    .class_count = values - 5};
  readings.push_back(
      reading_of("yolov5", heads, levels, anchors, [&](Grid grid, const Outputs& maps, int anchor) {
        Field field = maps[0].field(has_planes ? 0 : anchor * values);
        field.plane = has_planes ? anchor : 0;
        return with_objectness(grid, field);
      }));
}

/// One map a level; or three, for the box, the objectness and the classes.
void read_yolox(const Levels& levels, Readings& readings) {
  const Outputs& first = levels[0].maps;
  const bool is_split = first.size() == 3 && first[0].channels == 4 && first[1].channels == 1;
  if (!is_split && (first.size() != 1 || first[0].channels <= 5)) return;
  const Heads heads{.box_coding = BoxCoding::Exponential,
                    .score_coding = ScoreCoding::Product,
                    .has_logits = true,
                    .class_count = is_split ? first[2].channels : first[0].channels - 5};
  readings.push_back(
      reading_of("yolox", heads, levels, 1, [&](Grid grid, const Outputs& maps, int) {
        if (!is_split) return with_objectness(grid, maps[0].field());
        grid.box = maps[0].field();
        grid.objectness = maps[1].field();
        grid.classes = maps[2].field();
        return grid;
      }));
}

/// The box and the classes share a map or have one each; keypoints have the last.
void read_yolov8(const Levels& levels, const Hints& hints, Readings& readings) {
  const Outputs& first = levels[0].maps;
  const auto add = [&](std::string_view family, BoxCoding coding, size_t box, size_t classes) {
    const size_t used = box == classes ? 1 : 2;
    const bool has_keypoints = first.size() == used + 1;
    const int skipped = box == classes ? kBinChannels : 0;
    Heads heads{.box_coding = coding,
                .keypoint_coding = KeypointCoding::HalfCells,
                .has_logits = true,
                .class_count = first[classes].channels - skipped};
    if (has_keypoints) {
      const int channels = first.back().channels;
      heads.keypoint_values = channels == 2 * hints.keypoint_count ? 2 : 3;
      heads.keypoint_count = channels / heads.keypoint_values;
      if (family != "yolov8" || channels % heads.keypoint_values != 0) return;
      family = "yolov8-pose";
    }
    if (first.size() > used + 1 || heads.class_count < 1) return;
    readings.push_back(
        reading_of(family, heads, levels, 1, [&](Grid grid, const Outputs& maps, int) {
          grid.box = maps[box].field();
          grid.classes = maps[classes].field(skipped);
          grid.keypoints = maps.back().field();
          return grid;
        }));
  };
  if (first[0].channels > kBinChannels &&
      (first.size() == 1 || first[1].channels != kBinChannels)) {
    add("yolov8", BoxCoding::Distribution, 0, 0);
  }
  if (first.size() == 1) return;
  const auto has = [&](int channels) {
    return first[0].channels == channels || first[1].channels == channels;
  };
  if (has(kBinChannels)) {
    const size_t box = first[0].channels == kBinChannels ? 0 : 1;
    add("yolov8", BoxCoding::Distribution, box, 1 - box);
  } else if (has(4)) {
    const size_t box = first[0].channels == 4 ? 0 : 1;
    add("yolov8", BoxCoding::CentreAndSize, box, 1 - box);
    add("yolo26", BoxCoding::Distances, box, 1 - box);
  }
}

void read_fastestdet(const Levels& levels, const Hints& hints, Readings& readings) {
  const Output& map = levels[0].maps[0];
  if (map.channels <= 5) return;
  const Heads heads{.box_coding = BoxCoding::Fractions,
                    .score_coding = ScoreCoding::WeightedMean,
                    .class_count = map.channels - 5};
  readings.push_back(reading_of("fastestdet", heads, levels, 1, [&](Grid grid, const auto&, int) {
    grid.stride_x = static_cast<float>(hints.input_width) / grid.width;
    grid.stride_y = static_cast<float>(hints.input_height) / grid.height;
    grid.objectness = map.field();
    grid.box = map.field(1);
    grid.classes = map.field(5);
    return grid;
  }));
}

/// The maps are told by their names if all have the usual ones, and else by their order.
void read_movenet(const Levels& levels, Readings& readings) {
  constexpr std::string_view kNames[] = {"center",      "box_size",    "box_offset",
                                         "kpt_regress", "kpt_heatmap", "kpt_offset"};
  Outputs maps = levels[0].maps;
  const auto place_of = [&](const Output& map) { return std::ranges::find(kNames, map.spec.name); };
  if (std::ranges::all_of(maps, [&](const Output& m) { return place_of(m) != std::end(kNames); })) {
    std::ranges::sort(maps, {}, place_of);
  }
  if (maps.size() != std::size(kNames)) return;
  const int keypoints = maps[4].channels;
  const int channels[] = {1, 2, 2, 2 * keypoints, keypoints, 2 * keypoints};
  if (!std::ranges::equal(maps, channels, {}, &Output::channels)) return;
  const Heads heads{.box_coding = BoxCoding::Peaks,
                    .keypoint_count = keypoints,
                    .box_offsets = maps[2].field(),
                    .keypoint_heat = maps[4].field(),
                    .keypoint_offsets = maps[5].field()};
  readings.push_back(reading_of("movenet", heads, levels, 1, [&](Grid grid, const auto&, int) {
    grid.objectness = maps[0].field();
    grid.box = maps[1].field();
    grid.keypoints = maps[3].field();
    return grid;
  }));
}

}  // namespace

void read_maps(const Outputs& outputs, const Hints& hints, Readings& readings) {
  const Levels levels = levels_of(outputs, hints);
  if (levels.empty()) return;
  const Outputs& first = levels[0].maps;
  const bool may_be_yolo = levels.size() > 1 || !hints.family.empty();
  if (may_be_yolo && first.size() == 1) read_anchored(levels, readings);
  if (std::ranges::any_of(first, [](const Output& map) { return map.depth > 1; })) return;
  if (may_be_yolo) {
    read_yolox(levels, readings);
    read_yolov8(levels, hints, readings);
  }
  if (outputs.size() == 1) read_fastestdet(levels, hints, readings);
  if (levels.size() == 1) read_movenet(levels, readings);
}

}  // namespace framelane::vision::decode
