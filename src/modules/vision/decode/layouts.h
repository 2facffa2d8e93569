// The layouts in which each family's models give their outputs.
#pragma once

#include "modules/tensor/parts/specs.h"
#include "modules/vision/decode/reading.h"

namespace framelane::vision::decode {

/// A tensor whose axes have been given a meaning.
struct Output : tensor::Extents {
  TensorSpec spec;

  /// Its cells are a list, not a map.
  bool is_row() const { return depth == 1 && height == 1; }
  Field field(int first_channel = 0) const {
    return {.view = tensor::view_of(spec),
            .offset = static_cast<unsigned>(spec.offset),
            .first_channel = first_channel};
  }
};

using Outputs = std::vector<Output>;
using Readings = std::vector<Reading>;

/// Adds the readings in which each tensor lists the cells of one or more grids.
void read_rows(const Outputs& outputs, const Hints& hints, Readings& readings);
/// Adds the readings in which each tensor is a map of one grid.
void read_maps(const Outputs& outputs, const Hints& hints, Readings& readings);

/// There must be room for it.
inline void add_grid(Heads& heads, Grid grid) {
  grid.first_candidate = heads.candidate_count;
  heads.candidate_count += grid.width * grid.height;
  heads.grids[heads.grid_count++] = grid;
}

/// Of a convolutional network's map, along an axis of `pixels`.
inline int cells_along(int pixels, int stride) { return (pixels + stride - 1) / stride; }

/// For a tensor whose cells have 4 values for the box, the objectness, and then the classes.
inline Grid with_objectness(Grid grid, const Field& first) {
  grid.box = grid.objectness = grid.classes = first;
  grid.objectness.first_channel += 4;
  grid.classes.first_channel += 5;
  return grid;
}

}  // namespace framelane::vision::decode
