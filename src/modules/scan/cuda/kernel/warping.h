// Resampling, with short cuts that give the same levels as sample().
#ifndef FRAMELANE_SCAN_WARPING_H
#define FRAMELANE_SCAN_WARPING_H

#ifndef __CUDACC__
#include "modules/scan/cuda/kernel/patch.h"
#include "modules/scan/kernel/sampling.h"
#endif

namespace framelane::scan::device {

struct Resample : PatchKernel {
  static constexpr const char* kName = "Resample";
  /// Under a slight rotation, all that a patch reads fits in a square of two by two patches.
  static constexpr int kFlatSide = 2 * kPatchSide;

  WarpSource source;
  Warp warp;
  Point offset;  ///< Of the target in the warped picture.

  FL_FN void operator()(Block& block) const { paint_patches(block, *this); }

  template <int kChannels>
  FL_FN void paint(Point corner) const {
    const Rect taps = taps_of(corner);
    const Rect bounds = source.pixels.bounds();
    const bool is_plain_cubic = warp.interpolation == Interpolation::Cubic &&
                                bounds.contains(taps.left, taps.top) &&
                                bounds.contains(taps.right, taps.bottom);
    if (!is_plain_cubic) {
      return sample_patch<kChannels>(corner, [&](float u, float v, int channel) {
        return sample(source, warp.interpolation, u, v, channel);
      });
    }
    if (copy_if_flat<kChannels>(taps, corner)) return;
    sample_patch<kChannels>(corner, [&](float u, float v, int channel) {
      return sample_cubic_inside<kChannels>(u, v, channel);
    });
  }

  /// Holds all of `source.pixels` that cubic sampling reads for a patch. Rounded sums and products
  /// are monotonic, so the extremes are at the patch's corners.
  FL_FN Rect taps_of(Point corner) const {
    Rect taps{kLargestInt, kLargestInt, -kLargestInt, -kLargestInt};
    FL_UNROLL
    for (int which = 0; which < 4; ++which) {
      const int x = offset.x + corner.x + which % 2 * (kPatchSide - 1);
      const int y = offset.y + corner.y + which / 2 * (kPatchSide - 1);
      const int u = int(warp.source_x(x, y)) - source.corner.x;
      const int v = int(warp.source_y(x, y)) - source.corner.y;
      taps = {lesser(taps.left, u - 1), lesser(taps.top, v - 1), greater(taps.right, u + 2),
              greater(taps.bottom, v + 2)};
    }
    return taps;
  }

  /// Blank paper needs no arithmetic: blend_cubic() of four equal levels is that level.
  template <int kChannels>
  FL_FN bool copy_if_flat(Rect taps, Point corner) const {
    if (taps.width() > kFlatSide || taps.height() > kFlatSide) return false;
    const auto first = load_patch<kChannels>(source.pixels, {taps.left, taps.top});
    if (!(first == Patch<kChannels>::of(first.color(0, 0)))) return false;
    FL_ROLLED
    for (int which = 1; which < 4; ++which) {
      const Point at{taps.left + which % 2 * kPatchSide, taps.top + which / 2 * kPatchSide};
      if (!(load_patch<kChannels>(source.pixels, at) == first)) return false;
    }
    store_patch(target, corner, first);
    return true;
  }

  template <int kChannels, class Sample>
  FL_FN void sample_patch(Point corner, const Sample& sample_at) const {
    const Rect area = overlap(rect_at(corner, {kPatchSide, kPatchSide}), target.bounds());
    FL_ROLLED
    for (int y = area.top; y <= area.bottom; ++y) {
      FL_ROLLED
      for (int x = area.left; x <= area.right; ++x) {
        const float u = warp.source_x(offset.x + x, offset.y + y);
        const float v = warp.source_y(offset.x + x, offset.y + y);
        FL_ROLLED
        for (int channel = 0; channel < kChannels; ++channel) {
          target.at(x, y)[channel] = Byte(sample_at(u, v, channel));
        }
      }
    }
  }

  template <int kChannels>
  FL_FN int sample_cubic_inside(float u, float v, int channel) const {
    const int x = int(u);
    const int y = int(v);
    const Byte* tap = source.pixels.at(x - 1 - source.corner.x, y - 1 - source.corner.y) + channel;
    int rows[4];
    FL_UNROLL
    for (int row = 0; row < 4; ++row, tap += source.pixels.stride) {
      rows[row] =
          blend_cubic(u - float(x), tap[0], tap[kChannels], tap[2 * kChannels], tap[3 * kChannels]);
    }
    return blend_cubic(v - float(y), rows[0], rows[1], rows[2], rows[3]);
  }
};

}  // namespace framelane::scan::device

#endif
