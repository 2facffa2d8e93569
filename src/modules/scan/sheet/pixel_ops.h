// All that the stages ask of a device. They take every decision themselves, on the host, from the
// small measurements made here, so every device finds the same masks and angles.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "framelane/step.h"
#include "modules/scan/kernel/edge_probe.h"
#include "modules/scan/kernel/raster.h"
#include "modules/scan/kernel/sampling.h"

namespace framelane::scan {

/// `image` is grey or RGB.
Raster raster_of(const Payload& image);

/// Cuts a raster into cells. Cell (i, j) has the columns from `xs[i]` to just before `xs[i + 1]`
/// and likewise rows; cells are numbered row by row. Each list has two cuts or more, rises
/// strictly, lies within the raster's size, and leaves no gap above kLongestCell.
struct Grid {
  /// Keeps the sum over a cell within 32 bits.
  static constexpr int kLongestCell = 4096;

  std::vector<int> xs;
  std::vector<int> ys;

  int columns() const { return static_cast<int>(xs.size()) - 1; }
  int rows() const { return static_cast<int>(ys.size()) - 1; }
  size_t cell_count() const { return size_t{1} * columns() * rows(); }
};

/// What a pixel adds to a tally: 255 - tone; or 1 if its tone is at most `count_up_to`.
struct Measure {
  static constexpr int kDarkness = -1000;

  Tone tone = Tone::Mean;
  int count_up_to = kDarkness;

  bool counts() const { return count_up_to != kDarkness; }
};

/// One bit a pixel in host memory. Pixel x of a row is bit x % 64 of its word x / 64; the bits
/// beyond the width are zero.
struct BitPlane {
  uint64_t* words = nullptr;
  int width = 0;
  int height = 0;

  int words_per_row() const { return (width + 63) / 64; }
  size_t word_count() const { return size_t{1} * words_per_row() * height; }
  uint64_t* row(int y) const { return words + size_t{1} * words_per_row() * y; }
  bool test(int x, int y) const { return (row(y)[x / 64] >> (x % 64) & 1) != 0; }
};

/// The source pixel of (x, y) is (y, x) if `transpose`, and is then reflected by the flips.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;
};

/// Works on one sheet, in order. An operation may only be queued when its call returns, but its
/// arguments need not outlive the call. A measurement is memory that lives as long as this object,
/// and holds its values once the queued work is done. Rasters that are read and written in one call
/// do not overlap; a raster with no pixels makes the call do nothing.
class PixelOps {
 public:
  virtual ~PixelOps() = default;

  /// Called at the start of each call into the step, with the context that holds until it returns.
  virtual void attach(StepContext& context) = 0;
  /// Whether measurements take until StepContext::resume_when_done.
  virtual bool is_asynchronous() const = 0;

  /// Undefined pixels to work on. They may be dropped while work on them is still queued.
  virtual Payload create(Size size, int channels) = 0;
  /// `image` itself if it may be written to and later sent; else an empty payload.
  virtual Payload take_over(const Frame& image) = 0;
  /// `image`, which was created or taken over here and will not change again, or a copy: whichever
  /// may be sent in the current call.
  virtual Payload sendable(const Payload& image) = 0;

  /// A grey raster takes the colour's first level.
  virtual void fill(Raster target, Color color) = 0;
  /// Equal sizes. RGB becomes grey as Tone::Mean.
  virtual void copy(Raster source, Raster target) = 0;
  /// `target` is grey and of equal size: 0 where Tone::Mean is below `limit`, else 255.
  virtual void threshold(Raster source, Raster target, int limit) = 0;
  /// Equal channels.
  virtual void reorient(Raster source, Raster target, Orientation orientation) = 0;
  /// Equal channels. Pixel (0, 0) of `target` is pixel `corner` of the warped picture.
  virtual void warp(const WarpSource& source, const Warp& warp, Raster target, Point corner) = 0;

  /// The sum of `measure` over each cell.
  virtual std::span<const uint32_t> tally(Raster source, const Grid& grid, Measure measure) = 0;
  /// Whitens the cells whose byte is not zero.
  virtual void whiten_cells(Raster target, const Grid& grid, std::span<const uint8_t> chosen) = 0;

  /// Marks the pixels whose Tone::Mean is at most `limit`. The caller may change the result.
  virtual BitPlane find_black(Raster source, int limit) = 0;
  /// Whitens the pixels within `area` that are marked in `marks`, which has the raster's size.
  virtual void whiten_marked(Raster target, const BitPlane& marks, Rect area) = 0;

  /// Visits pixels row by row. At one whose Tone::Highest is below `white`, counts it and the
  /// pixels with Tone::Lowest below `white` in the square rings around it, out to the first empty
  /// ring or ring `intensity`. If they are at most `intensity`, whitens them at once.
  virtual void remove_noise(Raster target, int white, int intensity) = 0;

  /// EdgeWalk::score for each probe. `mask` may reach off the sheet.
  virtual std::span<const int> score_edges(Raster sheet, Rect mask,
                                           std::span<const EdgeProbe> probes) = 0;
};

/// Makes the operations for one sheet. Thread-safe.
using PixelOpsFactory = std::function<std::unique_ptr<PixelOps>()>;

}  // namespace framelane::scan
