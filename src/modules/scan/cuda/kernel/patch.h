// The piece of a raster that one thread holds in registers, and moves in whole words.
#ifndef FRAMELANE_SCAN_PATCH_H
#define FRAMELANE_SCAN_PATCH_H

#ifndef __CUDACC__
#include "modules/scan/cuda/kernel/block.h"
#endif

namespace framelane::scan::device {

constexpr int kPatchSide = 4;

/// Calls `visit(x, y)` for each pixel of a patch, unrolled so that patches stay in registers.
template <class Visit>
FL_FN void for_each_pixel(const Visit& visit) {
  FL_UNROLL
  for (int y = 0; y < kPatchSide; ++y) {
    FL_UNROLL
    for (int x = 0; x < kPatchSide; ++x) visit(x, y);
  }
}

template <int kChannels>
struct Patch {
  Word words[kPatchSide][kChannels] = {};

  FL_FN static Patch of(Color color) {
    Patch patch;
    for_each_pixel([&](int x, int y) { patch.raise(x, y, color.level); });
    return patch;
  }

  FL_FN Color color(int x, int y) const {
    Color color{};
    FL_UNROLL
    for (int channel = 0; channel < 3; ++channel) {
      const int byte = x * kChannels + channel % kChannels;
      color.level[channel] = Byte(words[y][byte / 4] >> byte % 4 * 8);
    }
    return color;
  }

  FL_FN int tone(int x, int y, Tone tone) const {
    return tone_of(color(x, y).level, kChannels, tone);
  }

  /// Sets the bits of `levels`: that colours a pixel of a new patch, and white covers anything.
  FL_FN void raise(int x, int y, const Byte* levels) {
    FL_UNROLL
    for (int channel = 0; channel < kChannels; ++channel) {
      const int byte = x * kChannels + channel;
      words[y][byte / 4] |= Word(levels[channel]) << byte % 4 * 8;
    }
  }

  FL_FN bool operator==(const Patch& other) const {
    Word differences = 0;
    FL_UNROLL
    for (int word = 0; word < kPatchSide * kChannels; ++word) {
      const int y = word / kChannels;
      differences |= words[y][word % kChannels] ^ other.words[y][word % kChannels];
    }
    return differences == 0;
  }
};

FL_FN Point nearest_inside(const Raster& raster, int x, int y) {
  return {kernel::clamp(x, 0, raster.width - 1), kernel::clamp(y, 0, raster.height - 1)};
}

FL_FN bool has_all_columns(const Raster& raster, Point corner) {
  return corner.x >= 0 && corner.x + kPatchSide <= raster.width;
}

/// From any address. It reads only aligned words that hold a wanted byte, so it cannot fault.
FL_FN Word load_word(const Byte* from) {
  const int offset = offset_in_word(from);
  const unsigned long long low = load_aligned(from - offset);
  const unsigned long long high = offset != 0 ? load_aligned(from - offset + sizeof(Word)) : 0;
  return Word((high << 32 | low) >> offset * 8);
}

/// A pixel outside the raster repeats the nearest one inside.
template <int kChannels>
FL_FN Patch<kChannels> load_patch(const Raster& raster, Point corner) {
  Patch<kChannels> patch;
  if (!has_all_columns(raster, corner)) {
    for_each_pixel([&](int x, int y) {
      const Point inside = nearest_inside(raster, corner.x + x, corner.y + y);
      patch.raise(x, y, raster.at(inside.x, inside.y));
    });
    return patch;
  }
  FL_UNROLL
  for (int y = 0; y < kPatchSide; ++y) {
    const Byte* row = raster.at(corner.x, nearest_inside(raster, 0, corner.y + y).y);
    FL_UNROLL
    for (int word = 0; word < kChannels; ++word) patch.words[y][word] = load_word(row + word * 4);
  }
  return patch;
}

/// Drops the pixels that are outside the raster.
template <int kChannels>
FL_FN void store_patch(const Raster& raster, Point corner, const Patch<kChannels>& patch) {
  FL_UNROLL
  for (int y = 0; y < kPatchSide; ++y) {
    if (corner.y + y >= raster.height) break;
    Byte* row = raster.at(corner.x, corner.y + y);
    if (has_all_columns(raster, corner) && offset_in_word(row) == 0) {
      FL_UNROLL
      for (int word = 0; word < kChannels; ++word) {
        store_aligned(row + word * 4, patch.words[y][word]);
      }
      continue;
    }
    FL_UNROLL
    for (int byte = 0; byte < kPatchSide * kChannels; ++byte) {
      const int x = corner.x + byte / kChannels;
      if (x >= 0 && x < raster.width) row[byte] = Byte(patch.words[y][byte / 4] >> byte % 4 * 8);
    }
  }
}

/// Gives a kernel a thread for each patch of `target`. The first patches start left of it, by as
/// much as puts them on word boundaries.
struct PatchKernel {
  Raster target;

  FL_FN int lead() const { return offset_in_word(target.data) * target.channels % kPatchSide; }

  FL_FN Size blocks() const {
    return {pieces(target.width + lead(), kWarpThreads * kPatchSide),
            pieces(target.height, kWarps * kPatchSide)};
  }

  /// Calls `kernel.paint<channels>(corner)` for the block's patches.
  template <class Kernel>
  FL_FN void paint_patches(Block& block, const Kernel& kernel) const {
    block.each([&](int thread) {
      const Point corner{
          (block.position().x * kWarpThreads + thread % kWarpThreads) * kPatchSide - lead(),
          (block.position().y * kWarps + thread / kWarpThreads) * kPatchSide};
      if (corner.x >= target.width || corner.y >= target.height) return;
      target.channels == 1 ? kernel.template paint<1>(corner) : kernel.template paint<3>(corner);
    });
  }
};

}  // namespace framelane::scan::device

#endif
