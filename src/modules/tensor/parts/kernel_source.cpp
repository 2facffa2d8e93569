#include "modules/tensor/parts/kernel_source.h"

#include "embedded/elements.h"
#include "embedded/float_bits.h"
#include "embedded/pixel.h"
#include "embedded/samples.h"
#include "embedded/tensor_view.h"
#include "fuse/header_text.h"

namespace framelane::tensor {

std::string source_with_tensor_view(std::initializer_list<std::string_view> headers) {
  std::string source;
  for (const std::string_view header : {embedded::pixel, embedded::float_bits, embedded::samples,
                                        embedded::elements, embedded::tensor_view}) {
    fuse::append_header(source, header);
  }
  for (const std::string_view header : headers) fuse::append_header(source, header);
  return source;
}

}  // namespace framelane::tensor
