// Any element of a dense or tiled tensor. Compiles under NVRTC and for the host.
#ifndef FRAMELANE_TENSOR_KERNEL_TENSOR_VIEW_H
#define FRAMELANE_TENSOR_KERNEL_TENSOR_VIEW_H

#include "modules/tensor/kernel/elements.h"

namespace framelane::kernel {

enum class Arrangement : int { ChannelsLast, ChannelsFirst, Tiles, TilesOfBlocks };

constexpr int kChannelBlock = 16;

struct TensorAxis {
  int size = 1;
  int tile = 1;       ///< The extent of every tile but the last; `size` in a dense tensor.
  int last_tile = 1;  ///< The extent of the last, padding included.
  int last = 0;       ///< The number of the last.

  FL_FN int extent(int number) const { return number == last ? last_tile : tile; }
  FL_FN int padded() const { return last * tile + last_tile; }
  FL_FN int tile_of(int position) const {
    if (position >= last * tile) return last;
    return static_cast<int>(static_cast<unsigned>(position) / static_cast<unsigned>(tile));
  }
};

/// Where an element is, in bytes from the tensor's start, and how far its next channels are.
struct Place {
  unsigned offset;
  unsigned byte_step;     ///< To the element's next byte; 1 unless it is split into planes.
  unsigned channel_step;  ///< To the next channel's element, for `channels` in all.
  int channels;           ///< May reach into the padding.
  unsigned pixel_step;    ///< To the same channel at x + 1, for `pixels` in all.
  int pixels;
};

/// Made by tensor::view_of. A tensor is smaller than 2 GiB, and a dense one is aligned to the size
/// of its elements. Positions are not checked.
struct TensorView {
  U8* data = nullptr;
  Coding coding;
  Arrangement arrangement = Arrangement::ChannelsLast;
  unsigned alignment = 1;  ///< Of each tile's size.
  TensorAxis depth;
  TensorAxis height;
  TensorAxis width;
  TensorAxis channels;

  FL_FN bool is_tiled() const { return arrangement >= Arrangement::Tiles; }

  /// The number that the element stands for, dequantised.
  FL_FN float load(int z, int y, int x, int c) const {
    return coding.decode(read(locate(z, y, x, c)));
  }

  FL_FN void store(int z, int y, int x, int c, float value) const {
    write(locate(z, y, x, c), coding.encode(value));
  }

  /// `c` may be one of the padding channels.
  FL_FN Place locate(int z, int y, int x, int c) const {
    if (is_tiled()) return locate_in_tiles(z, y, x, c);
    const unsigned bytes = bytes_of(coding.element);
    const bool is_planar = arrangement == Arrangement::ChannelsFirst;
    const unsigned channel_step = is_planar ? bytes * depth.size * height.size * width.size : bytes;
    const unsigned pixel_step = is_planar ? bytes : bytes * channels.size;
    const unsigned pixel = (z * height.size + y) * width.size + x;
    return {pixel * pixel_step + c * channel_step,
            1,
            channel_step,
            channels.size - c,
            pixel_step,
            width.size - x};
  }

  /// The element `channel` channels after the place's own.
  FL_FN Bits read(const Place& place, int channel = 0) const {
    const U8* first = data + place.offset + channel * place.channel_step;
    const int bytes = bytes_of(coding.element);
    if (bytes == 1) return *first;
    if (is_tiled()) {
      Bits bits = 0;
      for (int i = 0; i < bytes; ++i) bits |= Bits(first[i * place.byte_step]) << 8 * i;
      return bits;
    }
    if (bytes == 2) return *reinterpret_cast<const U16*>(first);
    if (bytes == 4) return *reinterpret_cast<const unsigned*>(first);
    return *reinterpret_cast<const Bits*>(first);
  }

  FL_FN void write(const Place& place, Bits bits, int channel = 0) const {
    U8* first = data + place.offset + channel * place.channel_step;
    const int bytes = bytes_of(coding.element);
    if (bytes == 1) {
      *first = static_cast<U8>(bits);
    } else if (is_tiled()) {
      for (int i = 0; i < bytes; ++i) first[i * place.byte_step] = static_cast<U8>(bits >> 8 * i);
    } else if (bytes == 2) {
      *reinterpret_cast<U16*>(first) = static_cast<U16>(bits);
    } else if (bytes == 4) {
      *reinterpret_cast<unsigned*>(first) = static_cast<unsigned>(bits);
    } else {
      *reinterpret_cast<Bits*>(first) = bits;
    }
  }

  /// Zeroes the padding that follows this element: the channels after the last one, and the end of
  /// a tile after its last element. Whoever calls it for every element has written every byte.
  FL_FN void pad_after(int z, int y, int x, int c) const {
    if (!is_tiled()) return;
    if (c == channels.size - 1) {
      while (c + 1 < channels.padded()) write(locate_in_tiles(z, y, x, ++c), 0);
    }
    if (alignment == 1 || !ends_tile(channels, c) || !ends_tile(width, x) ||
        !ends_tile(height, y) || !ends_tile(depth, z)) {
      return;
    }
    const Place place = locate_in_tiles(z, y, x, c);
    unsigned end = place.offset + (bytes_of(coding.element) - 1) * place.byte_step + 1;
    for (; end % alignment != 0; ++end) data[end] = 0;
  }

 private:
  static FL_FN bool ends_tile(const TensorAxis& axis, int position) {
    const int number = axis.tile_of(position);
    return position == number * axis.tile + axis.extent(number) - 1;
  }

  // Sizes in bytes of a tile, a row of tiles, a slab of rows and all slabs. The argument is the
  // size of what one step along the axis holds.
  FL_FN unsigned tile_bytes(unsigned column, int columns) const {
    const unsigned bytes = column * columns;
    if ((alignment & (alignment - 1)) == 0) return (bytes + alignment - 1) & ~(alignment - 1);
    return (bytes + alignment - 1) / alignment * alignment;
  }
  FL_FN unsigned row_bytes(unsigned column) const {
    return width.last * tile_bytes(column, width.tile) + tile_bytes(column, width.last_tile);
  }
  FL_FN unsigned slab_bytes(unsigned rod) const {
    return height.last * row_bytes(rod * height.tile) + row_bytes(rod * height.last_tile);
  }
  FL_FN unsigned volume_bytes(unsigned pixel) const {
    return depth.last * slab_bytes(pixel * depth.tile) + slab_bytes(pixel * depth.last_tile);
  }

  FL_FN Place locate_in_tiles(int z, int y, int x, int c) const {
    const int tile_z = depth.tile_of(z);
    const int tile_y = height.tile_of(y);
    const int tile_x = width.tile_of(x);
    const int tile_c = channels.tile_of(c);
    const int rows = height.extent(tile_y);
    const int columns = width.extent(tile_x);
    const unsigned bytes = bytes_of(coding.element);
    const unsigned pixel = bytes * channels.extent(tile_c);
    const unsigned rod = pixel * depth.extent(tile_z);

    unsigned offset = tile_x * tile_bytes(rod * rows, width.tile);
    if (tile_y > 0) offset += tile_y * row_bytes(rod * height.tile);
    if (tile_z > 0) offset += tile_z * slab_bytes(pixel * depth.tile);
    if (tile_c > 0) offset += tile_c * volume_bytes(bytes * channels.tile);

    x -= tile_x * width.tile;
    c -= tile_c * channels.tile;
    int together = channels.extent(tile_c);
    if (arrangement == Arrangement::TilesOfBlocks) {
      const int before = c / kChannelBlock * kChannelBlock;
      offset += before * bytes * depth.extent(tile_z) * rows * columns;
      together = together - before < kChannelBlock ? together - before : kChannelBlock;
      c -= before;
    }
    const int row = (z - tile_z * depth.tile) * rows + y - tile_y * height.tile;
    const unsigned pixel_step = bytes * together;
    return {offset + (row * columns + x) * pixel_step + c,
            static_cast<unsigned>(together),
            1,
            together - c,
            pixel_step,
            columns - x};
  }
};

}  // namespace framelane::kernel

#endif
