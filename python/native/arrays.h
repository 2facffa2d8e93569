// A frame's content as the strided arrays that DLPack describes.
#pragma once

#include <nanobind/ndarray.h>

#include <optional>
#include <string>
#include <vector>

#include "bindings.h"
#include "framelane/foreign_streams.h"

namespace framelane::python {

struct Element {
  const char* name;  ///< NumPy's.
  nb::dlpack::dtype dtype;
  std::optional<ElementType> type;  ///< Unset for the 16-bit samples of pictures.

  size_t size() const { return dtype.bits / 8; }
};

const Element& element_of(ElementType type);
const Element& sample_of(PixelFormat format);
/// Null for one that no frame can hold.
const Element* find_element(nb::dlpack::dtype dtype);

struct Array {
  std::string name;
  std::shared_ptr<Buffer> buffer;
  uint8_t* data = nullptr;
  const Element* element = nullptr;
  std::vector<size_t> shape;
  std::vector<int64_t> strides;  ///< In elements. Empty when it is dense.
};

/// A picture's planes, a tensor frame's tensors, samples by channel, or else bytes. Records must be
/// on the host. Throws Error.
std::vector<Array> arrays_of(const FrameData& frame);

/// Starts CUDA, so call it without the GIL. Throws Error if there is no GPU.
ForeignStreams& foreign_streams();

}  // namespace framelane::python
