// Another library's array as the memory of a frame.
#pragma once

#include "arrays.h"

namespace framelane::python {

/// Needs the GIL.
class ForeignArray {
 public:
  /// `source` has DLPack or a buffer. For an array on the GPU, it is a capsule that was made for
  /// ForeignStreams::inbound_stream(). Throws Error.
  explicit ForeignArray(nb::handle source);

  const Element& element() const { return *element_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  /// Such as `float32 (3, 224, 224)`.
  std::string describe() const;

  /// The array's elements in order as `format`, which has as many bytes. The memory is shared if
  /// the format can describe its strides, and else copied. Throws Error.
  Payload to_payload(const Format& format) const;

 private:
  bool is_on_gpu() const;
  uint8_t* data() const;
  /// Whether the axes from `first` on have no gaps.
  bool is_dense_from(size_t first) const;
  Payload share(const Format& format, size_t size) const;
  Payload gather(const Format& format) const;

  nb::ndarray<nb::ro> array_;
  const Element* element_ = nullptr;
  std::vector<int64_t> shape_;
};

}  // namespace framelane::python
