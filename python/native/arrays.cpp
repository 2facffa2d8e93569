#include "arrays.h"

#include <nanobind/stl/vector.h>

#include <algorithm>

#include "conversions.h"
#include "framelane/records.h"
#include "framelane/tensor.h"

namespace framelane::python {
namespace {

constexpr nb::dlpack::dtype half_of(nb::dlpack::dtype_code code) {
  return {static_cast<uint8_t>(code), 16, 1};
}

constexpr Element kWideSample{"uint16", nb::dtype<uint16_t>(), std::nullopt};
constexpr Element kElements[] = {
    {"uint8", nb::dtype<uint8_t>(), ElementType::U8},
    {"int8", nb::dtype<int8_t>(), ElementType::I8},
    {"int16", nb::dtype<int16_t>(), ElementType::I16},
    {"int32", nb::dtype<int32_t>(), ElementType::I32},
    {"int64", nb::dtype<int64_t>(), ElementType::I64},
    {"float16", half_of(nb::dlpack::dtype_code::Float), ElementType::F16},
    {"bfloat16", half_of(nb::dlpack::dtype_code::Bfloat), ElementType::BF16},
    {"float32", nb::dtype<float>(), ElementType::F32},
    {"float64", nb::dtype<double>(), ElementType::F64}};

std::vector<Array> planes_of(const Payload& payload) {
  const ImageFormat& format = payload.image().format;
  const PixelFormatInfo& pixels = info(format.pixels);
  const Element& sample = sample_of(format.pixels);
  std::vector<Array> planes;
  for (int plane = 0; plane < pixels.plane_count; ++plane) {
    // An element of YUYV is two pixels, each of two samples.
    const int pixels_an_element = pixels.plane_count == 1 ? 1 << pixels.planes[0].shift_x : 1;
    const int channels = pixels.planes[plane].samples / pixels_an_element;
    Array& array = planes.emplace_back(
        Array{.buffer = payload.buffer,
              .data = payload.planes[plane].data,
              .element = &sample,
              .shape = {static_cast<size_t>(format.plane_height(plane)),
                        static_cast<size_t>(format.plane_width(plane)) * pixels_an_element},
              .strides = {payload.planes[plane].stride / pixels.sample_bytes(), channels}});
    if (channels == 1) continue;
    array.shape.push_back(channels);
    array.strides.push_back(1);
  }
  return planes;
}

Array dense(const Payload& payload, ElementType element, const std::vector<int64_t>& shape) {
  return {.buffer = payload.buffer,
          .data = payload.planes[0].data,
          .element = &element_of(element),
          .shape = {shape.begin(), shape.end()}};
}

/// Tiled tensors have no strides, and so stay one run of bytes.
std::vector<Array> tensors_of(const FrameData& frame, const TensorFormat& format) {
  const auto* set = frame.find<TensorSet>();
  const auto is_dense = [&](const TensorSpec& spec) {
    return !spec.tiling && spec.offset + packed_bytes(TensorFormat{spec.element, spec.shape}) <=
                               packed_bytes(format);
  };
  if (set == nullptr || !std::ranges::all_of(set->tensors, is_dense)) {
    return {dense(frame.payload, format.element, format.shape)};
  }
  std::vector<Array> arrays;
  for (const TensorSpec& spec : set->tensors) {
    Array& array = arrays.emplace_back(dense(frame.payload, spec.element, spec.shape));
    array.name = spec.name;
    array.data += spec.offset;
  }
  return arrays;
}

bool is_on_gpu(const Array& array) {
  return array.buffer && array.buffer->memory() == MemoryType::CudaDevice;
}

/// What keeps the memory for a library that reads it on `stream`.
std::shared_ptr<const void> lend(const Array& array, int64_t stream) {
  const ReleasedGil unlocked;
  const bool names_stream = is_on_gpu(array) && stream >= 0;
  if (!names_stream && array.buffer && array.buffer->ready()) array.buffer->ready()->wait();
  if (!is_on_gpu(array)) return array.buffer;
  if (!names_stream) return foreign_streams().lend(array.buffer, ForeignStreams::kUnknownStream);
  return foreign_streams().lend(array.buffer,
                                stream == 0 ? ForeignStreams::kDefaultStream : stream);
}

template <class... Traits>
nb::object export_as(const Array& array, nb::handle owner, int device) {
  return nb::ndarray<nb::array_api, Traits...>(
             array.data, array.shape.size(), array.shape.data(), owner,
             array.strides.empty() ? nullptr : array.strides.data(), array.element->dtype, device)
      .cast(nb::rv_policy::reference);
}

/// CuPy and PyTorch have no read-only arrays, so only the host's are marked.
nb::object export_array(const Array& array, int64_t stream) {
  using Loan = std::shared_ptr<const void>;
  const nb::capsule owner(new Loan(lend(array, stream)),
                          [](void* loan) noexcept { delete static_cast<Loan*>(loan); });
  return is_on_gpu(array) ? export_as<>(array, owner, nb::device::cuda::value)
                          : export_as<nb::ro>(array, owner, nb::device::cpu::value);
}

/// The buffer protocol has no bfloat16.
Array with_buffer_type(Array array) {
  if (array.element->type == ElementType::BF16) array.element = &kWideSample;
  return array;
}

}  // namespace

const Element& element_of(ElementType type) {
  return *std::ranges::find(kElements, type, &Element::type);
}

const Element& sample_of(PixelFormat format) {
  return info(format).sample_bytes() == 1 ? element_of(ElementType::U8) : kWideSample;
}

const Element* find_element(nb::dlpack::dtype dtype) {
  if (dtype == kWideSample.dtype) return &kWideSample;
  const Element* found = std::ranges::find(kElements, dtype, &Element::dtype);
  return found != std::end(kElements) ? found : nullptr;
}

std::vector<Array> arrays_of(const FrameData& frame) {
  const Payload& payload = frame.payload;
  if (payload.memory() == MemoryType::DmaBuf) {
    throw Error("E921", "a frame in DMABUF memory is no array", "Set memory=HOST on the sink.");
  }
  if (payload.kind() == FrameKind::Empty) return {};
  if (payload.kind() == FrameKind::Image) return planes_of(payload);
  if (const auto* tensor = std::get_if<TensorFormat>(&payload.format)) {
    return tensors_of(frame, *tensor);
  }
  if (const auto* audio = std::get_if<AudioFormat>(&payload.format)) {
    return {
        dense(payload, audio->element, {static_cast<int64_t>(audio->samples), audio->channels})};
  }
  const bool are_records = payload.kind() == FrameKind::Records;
  if (are_records && !is_host_readable(payload.memory())) {
    throw Error("E921", "records on the GPU are no array", "Use Frame.records.");
  }
  const std::span<const uint8_t> bytes = are_records ? record_bytes(payload) : payload.bytes();
  Array array = dense(payload, ElementType::U8, {std::ssize(bytes)});
  array.data += bytes.data() - array.data;
  return {std::move(array)};
}

ForeignStreams& foreign_streams() { return *open_cuda_device().foreign_streams(); }

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def_prop_ro("name", [](const Array& array) { return to_python(array.name); })
      .def_prop_ro("dtype", [](const Array& array) { return array.element->name; })
      .def_ro("shape", &Array::shape)
      .def_prop_ro("is_on_gpu", is_on_gpu)
      .def("with_buffer_type", with_buffer_type)
      .def("export", export_array);
}

}  // namespace framelane::python
