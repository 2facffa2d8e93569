#include "modules/image/ops/cpu/remap.h"

#include <cstring>
#include <span>
#include <stdexcept>

namespace framelane::ops::cpu {
namespace {

/// A plane as the input or output of a fragment.
template <class T, int kChannels>
class TypedPlane {
 public:
  static constexpr bool kAlpha = kChannels == 4;
  static constexpr size_t kPixelBytes = sizeof(T) * kChannels;

  explicit TypedPlane(const PlaneView& plane) : plane_(plane), per_level_(1.0F / plane.depth.max) {}

  int width() const { return plane_.size.width; }
  int height() const { return plane_.size.height; }

  kernel::Pixel at(int x, int y) const {
    kernel::Pixel pixel{};
    const T* from = samples(x, y);
    for (int c = 0; c < kChannels; ++c) pixel.c[c] = (from[c] >> shift()) * per_level_;
    return pixel;
  }

  void set(int x, int y, const kernel::Pixel& pixel) const {
    T* to = samples(x, y);
    for (int c = 0; c < kChannels; ++c) {
      const float half_up = pixel.c[c] * plane_.depth.max + 0.5F;
      to[c] = static_cast<int>(half_up) << shift();
    }
  }

 private:
  int shift() const { return sizeof(T) == 1 ? 0 : plane_.depth.shift; }
  T* samples(int x, int y) const { return reinterpret_cast<T*>(plane_.row(y)) + x * kChannels; }

  PlaneView plane_;
  float per_level_;
};

template <class T, class Work>
void with_channels(const PlaneView& plane, const Work& work) {
  switch (plane.channels) {
    case 1:
      return work(TypedPlane<T, 1>(plane));
    case 2:
      return work(TypedPlane<T, 2>(plane));
    case 3:
      return work(TypedPlane<T, 3>(plane));
    case 4:
      return work(TypedPlane<T, 4>(plane));
    default:
      throw std::logic_error("a plane has one to four channels");
  }
}

/// Calls `work` with `plane` as a TypedPlane.
template <class Work>
void with_type(const PlaneView& plane, const Work& work) {
  plane.depth.bytes == 1 ? with_channels<uint8_t>(plane, work)
                         : with_channels<uint16_t>(plane, work);
}

/// Output pixel (x, y) is the one at rows[y] + columns[x] bytes from the start of `in`. Works in
/// strips of `strip` columns, which keeps a transposition within the cache.
void pick_pixels(const PlaneView& in, std::span<const ptrdiff_t> columns,
                 std::span<const ptrdiff_t> rows, size_t strip, const PlaneView& out) {
  with_type(in, [&]<class Typed>(const Typed&) {
    for (size_t left = 0; left < columns.size(); left += strip) {
      const auto offsets = columns.subspan(left, std::min(strip, columns.size() - left));
      for (int y = 0; y < out.size.height; ++y) {
        const uint8_t* from = in.data + rows[y];
        uint8_t* to = out.row(y) + left * Typed::kPixelBytes;
        for (const ptrdiff_t offset : offsets) {
          std::memcpy(to, from + offset, Typed::kPixelBytes);
          to += Typed::kPixelBytes;
        }
      }
    }
  });
}

/// Flattened, as fragments are written to be inlined whole.
template <bool kLinear, class Typed>
[[gnu::flatten]] void run_warp(const Typed in,
                               const kernel::WarpAffine<kLinear, Typed::kAlpha> warp,
                               const Typed out) {
  for (int y = 0; y < out.height(); ++y) {
    for (int x = 0; x < out.width(); ++x) out.set(x, y, warp(in, x, y));
  }
}

}  // namespace

void copy_plane(const PlaneView& in, const PlaneView& out) {
  for (int y = 0; y < out.size.height; ++y) std::memcpy(out.row(y), in.row(y), out.row_bytes());
}

void fill_plane(const kernel::Pixel& color, const PlaneView& out) {
  with_type(out, [&](const auto& typed) {
    for (int x = 0; x < typed.width(); ++x) typed.set(x, 0, color);
  });
  for (int y = 1; y < out.size.height; ++y) std::memcpy(out.row(y), out.row(0), out.row_bytes());
}

void reorient_plane(const PlaneView& in, Orientation orientation, const PlaneView& out) {
  const auto [width, height] = in.size;
  if (!orientation.mirror_x && !orientation.transpose) {
    for (int y = 0; y < height; ++y) {
      std::memcpy(out.row(y), in.row(orientation.mirror_y ? height - 1 - y : y), out.row_bytes());
    }
    return;
  }
  const std::span<ptrdiff_t> offsets(scratch<ptrdiff_t>(width + height), width + height);
  const auto columns = offsets.first(width);
  const auto rows = offsets.last(height);
  for (int x = 0; x < width; ++x) {
    columns[x] = (orientation.mirror_x ? width - 1 - x : x) * in.pixel_bytes();
  }
  for (int y = 0; y < height; ++y)
    rows[y] = (orientation.mirror_y ? height - 1 - y : y) * in.stride;
  constexpr size_t kTransposedStrip = 64;
  if (orientation.transpose) {
    pick_pixels(in, rows, columns, kTransposedStrip, out);
  } else {
    pick_pixels(in, columns, rows, width, out);
  }
}

void pick_nearest(const PlaneView& in, const kernel::ResizeAxis& across,
                  const kernel::ResizeAxis& down, const PlaneView& out) {
  const auto [width, height] = out.size;
  const std::span<ptrdiff_t> offsets(scratch<ptrdiff_t>(width + height), width + height);
  for (int x = 0; x < width; ++x) offsets[x] = across.nearest(x) * in.pixel_bytes();
  for (int y = 0; y < height; ++y) offsets[width + y] = down.nearest(y) * in.stride;
  pick_pixels(in, offsets.first(width), offsets.last(height), width, out);
}

void warp_plane(const PlaneView& in, const kernel::WarpRow& source_x,
                const kernel::WarpRow& source_y, bool linear, const kernel::Pixel& background,
                const PlaneView& out) {
  with_type(in, [&]<class Typed>(const Typed& typed) {
    linear ? run_warp<true>(typed, {source_x, source_y, background}, Typed(out))
           : run_warp<false>(typed, {source_x, source_y, background}, Typed(out));
  });
}

}  // namespace framelane::ops::cpu
