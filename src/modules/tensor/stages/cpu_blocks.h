// Moving and recoding many elements at once on the CPU, with the results of kernel/tensor_pass.h.
#pragma once

#include <cstdint>

#include "modules/tensor/stages/route.h"

namespace framelane::tensor {

/// Calls `work` with a value of the unsigned type that is as large as the element.
template <class Work>
void with_word(kernel::Element element, const Work& work) {
  const int bytes = kernel::bytes_of(element);
  if (bytes == 1) return work(uint8_t{});
  if (bytes == 2) return work(uint16_t{});
  if (bytes == 4) return work(uint32_t{});
  work(uint64_t{});
}

/// Some pixels of a row, and some of their channels. In a buffer they are dense and channels-last.
struct ElementBlock {
  kernel::Origin first;
  int pixels = 0;
  int channels = 0;
};

void read_block(const kernel::TensorView& from, const ElementBlock& block, uint8_t* buffer);
void write_block(const kernel::TensorView& to, const ElementBlock& block, uint8_t* buffer);

/// Zeroes a tiled tensor that has padding, which writing its elements would leave out.
void clear_padding(const TensorSpec& spec, uint8_t* content);

/// Carries the pass out between the contents of two frames.
void run_on_cpu(const Pass& pass, uint8_t* from, uint8_t* to);

}  // namespace framelane::tensor
