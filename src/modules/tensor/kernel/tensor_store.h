// Ends a fused image kernel in a tensor. Compiles under NVRTC and for the host.
#ifndef FRAMELANE_TENSOR_KERNEL_TENSOR_STORE_H
#define FRAMELANE_TENSOR_KERNEL_TENSOR_STORE_H

#include "fuse/kernel/layouts.h"
#include "modules/tensor/kernel/tensor_pass.h"

namespace framelane::kernel {

/// From an 8-bit level to the number that a network is given, for each of the tensor's channels.
struct Normalisation {
  float gain[3];
  float bias[3];
  int blue_first;

  FL_FN Bits fp32_of(float level, int channel) const {
    return bits_of(fmaf(level, gain[channel], bias[channel]));
  }
  /// Which of R, G and B a channel is.
  FL_FN int colour_of(int channel) const { return blue_first != 0 ? 2 - channel : channel; }
};

struct StoreHeader {
  TensorView tensor;  ///< Its address is the surface's.
  Origin origin;
  Normalisation normalisation;
  int recoding_count;
};

template <int kMostRecodings>
struct TensorStore {
  StoreHeader header;
  Recoding recodings[kMostRecodings];

  FL_FN void store(const Surface& surface, int left, int top, const Block& block) const {
    TensorView to = header.tensor;
    to.data = surface.planes[0];
    for (int i = 0; i < 8; ++i) {
      const int x = left + i % 4 - header.origin.x;
      const int y = top + i / 4 - header.origin.y;
      if (x < 0 || y < 0 || x >= to.width.size || y >= to.height.size) continue;
      for (int c = 0; c < to.channels.size; ++c) {
        const int channel = header.origin.c + c;
        const float sample = block.rows[i / 4][i % 4].c[header.normalisation.colour_of(channel)];
        const Bits number = header.normalisation.fp32_of(rintf(sample * 255.0F), channel);
        to.write(to.locate(0, y, x, c), recode(number, recodings, header.recoding_count));
        to.pad_after(0, y, x, c);
      }
    }
  }
};

}  // namespace framelane::kernel

#endif
