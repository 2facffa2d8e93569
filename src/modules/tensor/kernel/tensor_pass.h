// What a run of tensor stages does to each element. Compiles under NVRTC and for the host.
#ifndef FRAMELANE_TENSOR_KERNEL_TENSOR_PASS_H
#define FRAMELANE_TENSOR_KERNEL_TENSOR_PASS_H

#include "modules/tensor/kernel/tensor_view.h"

namespace framelane::kernel {

/// One stage's change of type. A run applies each in turn, so fusing changes no bit.
struct Recoding {
  Coding from;
  Coding to;
};

FL_FN Bits recode(Bits bits, const Recoding* recodings, int count) {
  for (int i = 0; i < count; ++i) bits = recodings[i].to.encode(recodings[i].from.decode(bits));
  return bits;
}

/// The input element that becomes the output's first.
struct Origin {
  int z = 0;
  int y = 0;
  int x = 0;
  int c = 0;
};

struct PassHeader {
  TensorView from;
  TensorView to;
  Origin origin;
  int recoding_count = 0;
  unsigned element_count = 0;  ///< Of the output. Zero in the jobs that fill a batch up.
  int gap = 0;                 ///< Bytes before the output that only align it, and are zeroed.

  FL_FN void clear_gap() const {
    for (int i = 1; i <= gap; ++i) to.data[-i] = 0;
  }

  /// Makes the output's elements `first`, `first + step` and so on. Neighbours in that order are
  /// neighbours in memory.
  FL_FN void run(const Recoding* recodings, unsigned first, unsigned step) const {
    if (first == 0) clear_gap();
    const bool is_planar = to.arrangement == Arrangement::ChannelsFirst;
    for (unsigned element = first; element < element_count; element += step) {
      unsigned rest = element;
      const int inner = is_planar ? 0 : take(rest, to.channels.size);
      const int x = take(rest, to.width.size);
      const int y = take(rest, to.height.size);
      const int z = take(rest, to.depth.size);
      const int c = is_planar ? static_cast<int>(rest) : inner;
      const Bits bits =
          from.read(from.locate(origin.z + z, origin.y + y, origin.x + x, origin.c + c));
      to.write(to.locate(z, y, x, c), recode(bits, recodings, recoding_count));
      to.pad_after(z, y, x, c);
    }
  }

 private:
  static FL_FN int take(unsigned& rest, unsigned size) {
    const unsigned position = rest % size;
    rest /= size;
    return static_cast<int>(position);
  }
};

/// One tensor of one frame.
template <int kMostRecodings>
struct PassJob {
  PassHeader header;
  Recoding recodings[kMostRecodings];
};

}  // namespace framelane::kernel

#endif
