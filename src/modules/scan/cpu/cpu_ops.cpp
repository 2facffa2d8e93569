#include "modules/scan/cpu/cpu_ops.h"

#include <cstring>

#include "modules/scan/cpu/operations.h"
#include "modules/scan/cpu/rows.h"
#include "modules/scan/sheet/bits.h"

namespace framelane::scan {

void cpu::fill(Raster target, Color color) {
  const size_t row_bytes = size_t{1} * target.width * target.channels;
  const bool is_one_byte = target.channels == 1 || color.is_gray();
  for (int y = 0; y < target.height; ++y) {
    Byte* row = target.at(0, y);
    if (is_one_byte) {
      std::memset(row, color.level[0], row_bytes);
    } else {
      for (size_t at = 0; at < row_bytes; at += 3) std::memcpy(row + at, color.level, 3);
    }
  }
}

namespace {

class CpuOps final : public PixelOps {
 public:
  void attach(StepContext& context) override { context_ = &context; }
  bool is_asynchronous() const override { return false; }

  Payload create(Size size, int channels) override {
    const ImageFormat format{channels == 1 ? PixelFormat::Gray : PixelFormat::Rgb, size.width,
                             size.height};
    return context_ != nullptr ? context_->allocate(format, MemoryType::Host)
                               : Payload::allocate(format, host_pool());
  }

  Payload take_over(const Frame& image) override {
    const Raster pixels = raster_of(image->payload);
    const Buffer& buffer = *image->payload.buffer;
    // A borrowed buffer may end with its last pixel, and warp() reads past that.
    const bool has_slack =
        pixels.stride > pixels.width * pixels.channels + 2 &&
        pixels.data + pixels.stride * pixels.height <= buffer.data() + buffer.size();
    return has_slack && is_sole_owner(image) ? image->payload : Payload{};
  }

  Payload sendable(const Payload& image) override { return image; }

  void fill(Raster target, Color color) override { cpu::fill(target, color); }

  void copy(Raster source, Raster target) override {
    for (int y = 0; y < target.height; ++y) {
      if (source.channels == target.channels) {
        std::memcpy(target.at(0, y), source.at(0, y), size_t{1} * target.width * target.channels);
      } else if (source.channels == 1) {
        cpu::rgb_of_gray(source.at(0, y), target.width, target.at(0, y));
      } else {
        cpu::tones_of_rgb(source.at(0, y), target.width, Tone::Mean, target.at(0, y));
      }
    }
  }

  void threshold(Raster source, Raster target, int limit) override {
    cpu::Tones tones(source, Tone::Mean);
    for (int y = 0; y < target.height; ++y) {
      cpu::threshold_levels(tones.row(y), target.width, limit, target.at(0, y));
    }
  }

  void reorient(Raster source, Raster target, Orientation orientation) override {
    cpu::reorient(source, target, orientation);
  }

  void warp(const WarpSource& source, const Warp& warp, Raster target, Point corner) override {
    cpu::warp(source, warp, target, corner);
  }

  std::span<const uint32_t> tally(Raster source, const Grid& grid, Measure measure) override {
    return tallies_.emplace_back(cpu::tally(source, grid, measure));
  }

  void whiten_cells(Raster target, const Grid& grid, std::span<const uint8_t> chosen) override {
    const int columns = grid.columns();
    for (int row = 0; row < grid.rows(); ++row) {
      const uint8_t* cells = &chosen[size_t{1} * row * columns];
      for (int first = 0, end = 0; first < columns; first = end + 1) {
        for (end = first; end < columns && cells[end] != 0;) ++end;
        whiten(target, {grid.xs[first], grid.ys[row], grid.xs[end] - 1, grid.ys[row + 1] - 1});
      }
    }
  }

  BitPlane find_black(Raster source, int limit) override {
    return planes_.emplace_back(cpu::mark_pixels(source, Tone::Mean, limit)).plane;
  }

  void whiten_marked(Raster target, const BitPlane& marks, Rect area) override {
    for (int y = area.top; y <= area.bottom; ++y) {
      const uint64_t* row = marks.row(y);
      for (int first = 0, end = area.left; end <= area.right;) {
        first = find_bit(end, area.right, 1, [row](int word) { return row[word]; });
        end = find_bit(first, area.right, 1, [row](int word) { return ~row[word]; });
        whiten(target, {first, y, end - 1, y});
      }
    }
  }

  void remove_noise(Raster target, int white, int intensity) override {
    cpu::remove_noise(target, white, intensity);
  }

  std::span<const int> score_edges(Raster sheet, Rect mask,
                                   std::span<const EdgeProbe> probes) override {
    return scores_.emplace_back(cpu::score_edges(sheet, mask, probes));
  }

 private:
  static void whiten(Raster target, Rect area) { cpu::fill(target.part(area), gray(kWhiteLevel)); }

  StepContext* context_ = nullptr;
  std::vector<std::vector<uint32_t>> tallies_;
  std::vector<cpu::OwnedBits> planes_;
  std::vector<std::vector<int>> scores_;
};

}  // namespace

std::unique_ptr<PixelOps> make_cpu_ops() { return std::make_unique<CpuOps>(); }

}  // namespace framelane::scan
