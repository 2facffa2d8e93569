// Where a network's outputs keep each value, and how those stand for boxes and scores.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_HEADS_H
#define FRAMELANE_VISION_DECODE_KERNEL_HEADS_H

#include "modules/tensor/kernel/tensor_view.h"

// For a large function with many callers. Inlined, it makes NVRTC take ten times as long.
#ifdef __CUDACC__
#define FL_CALLED __device__ __noinline__
#else
#define FL_CALLED inline
#endif

namespace framelane::vision::decode {

constexpr int kMostGrids = 16;
constexpr int kDistanceBins = 16;

enum class BoxCoding : int {
  CentreAndSize,  ///< In the input's pixels.
  Corners,        ///< In the input's pixels.
  Distances,      ///< Left, top, right and bottom, in cells from the cell's centre.
  Distribution,   ///< The same, each as the logits of kDistanceBins.
  Anchored,
  Exponential,  ///< The centre in cells from the cell's corner; the size's logarithm.
  Fractions,    ///< FastestDet's.
  Peaks,        ///< MoveNet's: a person is a peak of a heat map, and is located afterwards.
  Relative,     ///< The centre and the size, in strides. A stride is the whole input.
};

enum class ScoreCoding : int {
  Classes,
  Product,        ///< Of objectness and the best class.
  GeometricMean,  ///< Of the same.
  WeightedMean,   ///< Geometric too, with 0.6 for objectness.
  Stated,         ///< A score, then the number of its class.
  Softmax,        ///< Over the classes and one more, which stands for no object.
};

enum class KeypointCoding : int {
  Pixels,
  HalfCells,  ///< From the cell's corner; the confidence is a logit.
  Cells,      ///< From the cell's corner.
};

/// Some neighbouring channels of a tensor.
struct Field {
  kernel::TensorView view;  ///< Without its data, which start at `offset` of a frame's content.
  unsigned offset = 0;
  int plane = 0;
  int first_channel = 0;
  int first_cell = 0;  ///< In a tensor of one row, which may hold several grids, row after row.
};

/// The candidates of one stride and one anchor. Those that a model has decoded make a single row.
struct Grid {
  int width = 0;
  int height = 0;
  int first_candidate = 0;
  float stride_x = 1;
  float stride_y = 1;
  float anchor_width = 0;
  float anchor_height = 0;
  Field box;
  Field objectness;
  Field classes;
  Field keypoints;
};

struct Heads {
  BoxCoding box_coding = BoxCoding::CentreAndSize;
  ScoreCoding score_coding = ScoreCoding::Classes;
  KeypointCoding keypoint_coding = KeypointCoding::Pixels;
  bool has_logits = false;
  int class_count = 1;  ///< Zero if the tensors do not tell.
  int keypoint_count = 0;
  int keypoint_values = 3;  ///< 2 if they have no confidence.
  int candidate_count = 0;
  int grid_count = 0;
  Grid grids[kMostGrids];
  // BoxCoding::Peaks only. Its grid has the centres' heat, the sizes and the keypoints' guesses.
  Field box_offsets;
  Field keypoint_heat;
  Field keypoint_offsets;
};

struct BestClass {
  float value;
  int number;
};

FL_FN kernel::TensorView view_of(const Field& field, unsigned char* content) {
  kernel::TensorView view = field.view;
  view.data = content + field.offset;
  return view;
}

FL_CALLED float load(const Field& field, unsigned char* content, int y, int x, int channel) {
  return view_of(field, content).load(field.plane, y, x, field.first_channel + channel);
}

/// A place in a grid, in one frame's tensors.
struct Cell {
  const Grid& grid;
  unsigned char* content;
  int x;
  int y;

  FL_FN float at(const Field& field, int channel) const {
    return load(field, content, row_in(field), column_in(field), channel);
  }

  /// The first of the greatest among a field's `count` channels. NaN never wins.
  FL_FN BestClass best_of(const Field& field, int count) const {
    const kernel::TensorView view = view_of(field, content);
    BestClass best{-kernel::float_from_bits(0x7F800000U), 0};
    for (int first = 0; first < count;) {
      const kernel::Place place =
          view.locate(field.plane, row_in(field), column_in(field), field.first_channel + first);
      const int run = place.channels < count - first ? place.channels : count - first;
      const BestClass found = best_in_run(view, place, run);
      if (found.value > best.value) best = {found.value, first + found.number};
      first += run;
    }
    return best;
  }

 private:
  FL_FN int row_in(const Field& field) const { return field.view.height.size == 1 ? 0 : y; }
  FL_FN int column_in(const Field& field) const {
    return field.view.height.size == 1 ? field.first_cell + y * grid.width + x : x;
  }

  template <class Read>
  static FL_FN BestClass first_greatest(int count, const Read& read) {
    BestClass best{-kernel::float_from_bits(0x7F800000U), 0};
    for (int number = 0; number < count; ++number) {
      const float value = read(number);
      if (value > best.value) best = {value, number};
    }
    return best;
  }

  /// Nearly all of a decoder's reading is here, so the two usual types have loops of their own.
  static FL_FN BestClass best_in_run(const kernel::TensorView& view, const kernel::Place& place,
                                     int count) {
    const unsigned char* first = view.data + place.offset;
    if (view.coding.element == kernel::Element::F32 && !view.is_tiled()) {
      return first_greatest(count, [&](int i) {
        return *reinterpret_cast<const float*>(first + i * place.channel_step);
      });
    }
    const auto decoded = [&](int i) { return view.coding.decode(view.read(place, i)); };
    if (view.coding.element != kernel::Element::I8) return first_greatest(count, decoded);
    const int number = first_greatest(count, [&](int i) {
                         return float(static_cast<signed char>(first[i * place.channel_step]));
                       }).number;
    return {decoded(number), number};
  }
};

FL_FN Cell cell_of(const Heads& heads, unsigned char* content, int candidate) {
  int number = 0;
  while (number + 1 < heads.grid_count && candidate >= heads.grids[number + 1].first_candidate) {
    ++number;
  }
  const Grid& grid = heads.grids[number];
  const int within = candidate - grid.first_candidate;
  return {grid, content, within % grid.width, within / grid.width};
}

}  // namespace framelane::vision::decode

#endif
