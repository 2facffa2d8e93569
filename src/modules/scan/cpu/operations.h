// The larger of the CPU's operations. PixelOps has their contracts.
#pragma once

#include <span>
#include <vector>

#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan::cpu {

/// One tone of a raster's pixels, as grey rows.
class Tones {
 public:
  Tones(Raster source, Tone tone) : source_(source), tone_(tone) {}

  /// Valid until the next call.
  Raster of(Rect area);
  const Byte* row(int y) { return of({0, y, source_.width - 1, y}).data; }

 private:
  Raster source_;
  Tone tone_;
  std::vector<Byte> converted_;
};

/// A BitPlane and its memory.
struct OwnedBits {
  std::shared_ptr<Buffer> memory;
  BitPlane plane;
};

/// Marks the pixels whose `tone` is at most `limit`.
OwnedBits mark_pixels(Raster source, Tone tone, int limit);
void fill(Raster target, Color color);
void reorient(Raster source, Raster target, Orientation orientation);
/// The memory of `source` can be read for three bytes past each row, as a pool's can.
void warp(const WarpSource& source, const Warp& warp, Raster target, Point corner);
std::vector<uint32_t> tally(Raster source, const Grid& grid, Measure measure);
void remove_noise(Raster target, int white, int intensity);
std::vector<int> score_edges(Raster sheet, Rect mask, std::span<const EdgeProbe> probes);

}  // namespace framelane::scan::cpu
