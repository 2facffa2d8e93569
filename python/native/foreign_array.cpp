#include "foreign_array.h"

#include <fmt/format.h>

#include <cstring>

#include "conversions.h"
#include "deferred_release.h"

namespace framelane::python {
namespace {

/// The kernels for tensors load this many bytes at once.
constexpr uintptr_t kDeviceAlignment = 16;

/// Copies the elements from `axis` on in order, and returns where they end.
template <size_t kSize>
uint8_t* gather_from(const nb::ndarray<nb::ro>& array, size_t axis, const uint8_t* from,
                     uint8_t* to) {
  const int64_t step = array.stride(axis) * static_cast<int64_t>(kSize);
  const bool is_last = axis + 1 == array.ndim();
  for (size_t left = array.shape(axis); left > 0; --left, from += step) {
    if (is_last) {
      std::memcpy(to, from, kSize);
      to += kSize;
    } else {
      to = gather_from<kSize>(array, axis + 1, from, to);
    }
  }
  return to;
}

bool has_one_plane(const Format& format) {
  const auto* image = std::get_if<ImageFormat>(&format);
  return image != nullptr && info(image->pixels).plane_count == 1;
}

}  // namespace

ForeignArray::ForeignArray(nb::handle source) {
  release_now();
  element_ = nb::try_cast(source, array_, false) ? find_element(array_.dtype()) : nullptr;
  if (element_ == nullptr) {
    throw Error("E921",
                fmt::format("this {} is no array of numbers that a frame can hold",
                            to_text(nb::type_name(source.type()))),
                "Give an array of uint8, uint16, signed integers or floats, in native byte order.");
  }
  shape_.assign(array_.shape_ptr(), array_.shape_ptr() + array_.ndim());
  const int device = array_.device_type();
  if (is_on_gpu() ? array_.device_id() != 0
                  : device != nb::device::cpu::value && device != nb::device::cuda_host::value) {
    throw Error("E921", "the array is neither on the host nor on cuda:0, which is Framelane's GPU",
                "Move it, or choose the GPU with CUDA_VISIBLE_DEVICES.");
  }
}

std::string ForeignArray::describe() const {
  return fmt::format("{} ({})", element_->name, fmt::join(shape_, ", "));
}

Payload ForeignArray::to_payload(const Format& format) const {
  if (array_.size() == 0) return Payload::allocate(format, host_pool());
  const auto address = reinterpret_cast<uintptr_t>(data());
  const bool is_aligned = address % element_->size() == 0;
  if (is_aligned && is_dense_from(0)) {
    Payload shared = share(format, array_.nbytes());
    if (!is_on_gpu() || has_one_plane(format) || address % kDeviceAlignment == 0) return shared;
    const ReleasedGil unlocked;
    return foreign_streams().copy(shared, MemoryType::CudaDevice);
  }
  if (is_aligned && has_one_plane(format) && is_dense_from(1)) {
    const auto row_bytes = static_cast<int64_t>(array_.nbytes()) / shape_[0];
    const int64_t stride = array_.stride(0) * static_cast<int64_t>(element_->size());
    if (stride > row_bytes) {
      Payload shared = share(format, stride * (shape_[0] - 1) + row_bytes);
      shared.planes[0].stride = stride;
      return shared;
    }
  }
  if (!is_on_gpu()) return gather(format);
  throw Error("E921", fmt::format("the GPU array of {} is not contiguous", describe()),
              "Use tensor.contiguous(), or cupy.ascontiguousarray().");
}

bool ForeignArray::is_on_gpu() const {
  return array_.device_type() == nb::device::cuda::value ||
         array_.device_type() == nb::device::cuda_managed::value;
}

uint8_t* ForeignArray::data() const {
  return static_cast<uint8_t*>(const_cast<void*>(array_.data()));
}

bool ForeignArray::is_dense_from(size_t first) const {
  int64_t expected = 1;
  for (size_t axis = shape_.size(); axis-- > first;) {
    if (shape_[axis] != 1 && array_.stride(axis) != expected) return false;
    expected *= shape_[axis];
  }
  return true;
}

Payload ForeignArray::share(const Format& format, size_t size) const {
  const Buffer::Description description{
      .memory = is_on_gpu() ? MemoryType::CudaDevice : MemoryType::Host,
      .data = data(),
      .size = size,
      .read_only = true};
  auto buffer = std::make_shared<Buffer>(description, [held = share_with_engine(array_)] {});
  if (is_on_gpu()) {
    const ReleasedGil unlocked;
    buffer->set_ready(foreign_streams().record_inbound());
  }
  return Payload::wrap(format, std::move(buffer));
}

Payload ForeignArray::gather(const Format& format) const {
  const ReleasedGil unlocked;
  Payload copy = Payload::wrap(format, host_pool().allocate(array_.nbytes()));
  uint8_t* to = copy.planes[0].data;
  if (is_dense_from(0)) {
    std::memcpy(to, data(), array_.nbytes());
    return copy;
  }
  const size_t size = element_->size();
  const auto gather_all = size == 1   ? gather_from<1>
                          : size == 2 ? gather_from<2>
                          : size == 4 ? gather_from<4>
                                      : gather_from<8>;
  gather_all(array_, 0, data(), to);
  return copy;
}

}  // namespace framelane::python
