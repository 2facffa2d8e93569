// Kernels that write each pixel from at most one other. PixelOps says what they do.
#ifndef FRAMELANE_SCAN_PAINTING_H
#define FRAMELANE_SCAN_PAINTING_H

#ifndef __CUDACC__
#include "modules/scan/cuda/kernel/patch.h"
#endif

namespace framelane::scan::device {

/// A patch in which each pixel is the grey of `level_for(mean)`, for its Tone::Mean in `source`.
template <int kChannels, int kSourceChannels, class Level>
FL_FN Patch<kChannels> grays_of(const Patch<kSourceChannels>& source, const Level& level_for) {
  Patch<kChannels> result;
  for_each_pixel([&](int x, int y) {
    result.raise(x, y, gray(level_for(source.tone(x, y, Tone::Mean))).level);
  });
  return result;
}

/// Whitens the pixels for which `is_chosen(x, y)`, which is asked only about those inside.
template <int kChannels, class Chosen>
FL_FN void whiten_patch(const Raster& target, Point corner, const Chosen& is_chosen) {
  const Patch<kChannels> before = load_patch<kChannels>(target, corner);
  Patch<kChannels> after = before;
  for_each_pixel([&](int x, int y) {
    const Point inside = nearest_inside(target, corner.x + x, corner.y + y);
    after.raise(x, y, gray(is_chosen(inside.x, inside.y) ? kWhiteLevel : 0).level);
  });
  if (!(after == before)) store_patch(target, corner, after);
}

struct Fill : PatchKernel {
  static constexpr const char* kName = "Fill";
  Color color;

  FL_FN void operator()(Block& block) const { paint_patches(block, *this); }

  template <int kChannels>
  FL_FN void paint(Point corner) const {
    store_patch(target, corner, Patch<kChannels>::of(color));
  }
};

struct Copy : PatchKernel {
  static constexpr const char* kName = "Copy";
  Raster source;

  FL_FN void operator()(Block& block) const { paint_patches(block, *this); }

  template <int kChannels>
  FL_FN void paint(Point corner) const {
    constexpr int kOtherChannels = kChannels == 1 ? 3 : 1;
    store_patch(target, corner,
                source.channels == kChannels
                    ? load_patch<kChannels>(source, corner)
                    : grays_of<kChannels>(load_patch<kOtherChannels>(source, corner),
                                          [](int mean) { return mean; }));
  }
};

struct Threshold : PatchKernel {
  static constexpr const char* kName = "Threshold";
  Raster source;
  int limit;

  FL_FN void operator()(Block& block) const { paint_patches(block, *this); }

  template <int kChannels>
  FL_FN void paint(Point corner) const {
    const auto level_for = [&](int mean) { return mean < limit ? 0 : kWhiteLevel; };
    store_patch(target, corner,
                source.channels == 1
                    ? grays_of<kChannels>(load_patch<1>(source, corner), level_for)
                    : grays_of<kChannels>(load_patch<3>(source, corner), level_for));
  }
};

/// Pixel (x, y) comes from `origin + x * across + y * down`.
struct Reorient : PatchKernel {
  static constexpr const char* kName = "Reorient";
  const Byte* origin;
  long long across;
  long long down;

  FL_FN void operator()(Block& block) const { paint_patches(block, *this); }

  template <int kChannels>
  FL_FN void paint(Point corner) const {
    Patch<kChannels> patch;
    for_each_pixel([&](int x, int y) {
      const Point inside = nearest_inside(target, corner.x + x, corner.y + y);
      patch.raise(x, y, origin + (inside.x * across + inside.y * down));
    });
    store_patch(target, corner, patch);
  }
};

/// `target` is the area that the grid covers.
struct WhitenCells : PatchKernel {
  static constexpr const char* kName = "WhitenCells";
  const int* cell_of_column;
  const int* cell_of_row;
  const Byte* chosen;
  long long cells_across;

  FL_FN void operator()(Block& block) const { paint_patches(block, *this); }

  template <int kChannels>
  FL_FN void paint(Point corner) const {
    whiten_patch<kChannels>(target, corner, [&](int x, int y) {
      return chosen[cell_of_row[y] * cells_across + cell_of_column[x]] != 0;
    });
  }
};

/// The mark of pixel (0, 0) is bit `first_bit` of `marks`.
struct WhitenMarked : PatchKernel {
  static constexpr const char* kName = "WhitenMarked";
  const Byte* marks;
  long long stride;
  int first_bit;

  FL_FN void operator()(Block& block) const { paint_patches(block, *this); }

  template <int kChannels>
  FL_FN void paint(Point corner) const {
    whiten_patch<kChannels>(target, corner, [&](int x, int y) {
      const auto bit = unsigned(first_bit + x);
      return (marks[y * stride + bit / 8] >> bit % 8 & 1) != 0;
    });
  }
};

}  // namespace framelane::scan::device

#endif
