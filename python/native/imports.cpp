// Frames made from arrays.

#include <fmt/core.h>
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "conversions.h"
#include "core/pixel_format_list.h"
#include "foreign_array.h"

namespace framelane::python {
namespace {

constexpr int kMostChannels = 64;

/// The picture in `pixels` that has the array's type and shape, if there is one. Planes follow each
/// other down the rows of a two-dimensional array, as OpenCV has them.
std::optional<ImageFormat> picture_in(const ForeignArray& array, PixelFormat pixels) {
  const std::vector<int64_t>& shape = array.shape();
  const auto is_side = [](int64_t extent) { return extent >= 1 && extent <= kMaxImageSide; };
  if (&array.element() != &sample_of(pixels) || shape.size() < 2 || shape.size() > 3 ||
      !std::ranges::all_of(shape, is_side)) {
    return std::nullopt;
  }
  const int64_t channels = shape.size() == 3 ? shape[2] : 1;
  const auto bytes = static_cast<size_t>(shape[0] * shape[1] * channels) * array.element().size();
  ImageFormat format{pixels, static_cast<int>(shape[1]), static_cast<int>(shape[0])};
  if (info(pixels).plane_count > 1) {
    const size_t two_rows = ImageFormat{pixels, format.width, 2}.packed_bytes();
    format.height = static_cast<int>(2 * bytes / two_rows);
    if (channels != 1 || format.height == 0) return std::nullopt;
  }
  if (info(pixels).model == ColorModel::Yuv) format.range = ColorRange::Limited;
  return format.packed_bytes() == bytes ? std::optional(format) : std::nullopt;
}

/// `like`, the picture that the array was made from, tells RGB from BGR.
ImageFormat guess_picture(const ForeignArray& array, const ImageFormat* like) {
  using enum PixelFormat;
  if (like != nullptr) {
    std::optional<ImageFormat> same = picture_in(array, like->pixels);
    if (same && info(like->pixels).plane_count == 1) {
      return {same->pixels, same->width, same->height, like->matrix, like->range, like->transfer};
    }
  }
  const bool is_bgr = like != nullptr && (like->pixels == Bgr || like->pixels == Bgra);
  for (const PixelFormat pixels :
       {Gray, is_bgr ? Bgr : Rgb, is_bgr ? Bgra : Rgba, Gray16, Rgb48, Rgba64}) {
    if (const auto format = picture_in(array, pixels)) return *format;
  }
  throw Error("E921",
              fmt::format("an array of {} is no picture; expected uint8 or uint16, as (height, "
                          "width) or (height, width, 1, 3 or 4)",
                          array.describe()),
              "Convert its type, put its channels last, or say that it is a tensor.");
}

ImageFormat named_picture(const ForeignArray& array, const std::string& name) {
  for (const PixelFormat pixels : parse_pixel_formats("format", name).values()) {
    if (const auto format = picture_in(array, pixels)) return *format;
  }
  throw Error("E921", fmt::format("an array of {} is no picture in {}", array.describe(), name),
              "Give (height, width, channels), or the planes below each other in two dimensions.");
}

FrameHandle frame_of(const ForeignArray& array, const Format& format) {
  return {make_frame({.payload = array.to_payload(format)})};
}

FrameHandle import_image(nb::handle source, nb::handle format,
                         const std::optional<FrameHandle>& like) {
  const ForeignArray array(source);
  const std::string name = to_text(format);
  if (!name.empty()) return frame_of(array, named_picture(array, name));
  const auto* model = like ? std::get_if<ImageFormat>(&like->frame->payload.format) : nullptr;
  return frame_of(array, guess_picture(array, model));
}

FrameHandle import_tensor(nb::handle source) {
  const ForeignArray array(source);
  const std::optional<ElementType> element = array.element().type;
  if (!element) throw Error("E921", "a tensor cannot be of uint16", "Convert it to int32.");
  return frame_of(array, TensorFormat{*element, array.shape()});
}

FrameHandle import_audio(nb::handle source, int sample_rate) {
  const ForeignArray array(source);
  const std::vector<int64_t>& shape = array.shape();
  const ElementType element = array.element().type.value_or(ElementType::U8);
  const int64_t channels = shape.size() == 2 ? shape[1] : 1;
  if ((element != ElementType::I16 && element != ElementType::F32) || shape.empty() ||
      shape.size() > 2 || channels < 1 || channels > kMostChannels || sample_rate < 1) {
    throw Error("E921",
                fmt::format("an array of {} at {} Hz is no sound", array.describe(), sample_rate),
                fmt::format("Give int16 or float32 as (samples, channels), with 1 to {} channels.",
                            kMostChannels));
  }
  return frame_of(array, AudioFormat{element, sample_rate, static_cast<int>(channels),
                                     static_cast<size_t>(shape[0])});
}

FrameHandle import_bytes(nb::handle source) {
  const ForeignArray array(source);
  if (array.element().type != ElementType::U8 || array.shape().size() != 1) {
    throw Error("E921", fmt::format("an array of {} is no run of bytes", array.describe()));
  }
  return frame_of(array, EncodedFormat{.size = static_cast<size_t>(array.shape()[0])});
}

/// Records of `like`'s layout, with at least its room, which later steps may count on.
FrameHandle import_records(const nb::bytes& bytes, const FrameHandle& like) {
  RecordsFormat format = std::get<RecordsFormat>(like.frame->payload.format);
  const auto count = static_cast<uint32_t>(bytes.size() / format.layout->size);
  format.count = format.has_header ? std::max<size_t>(format.count, count) : count;
  const Payload payload = Payload::allocate(format, host_pool());
  std::span<uint8_t> to = payload.bytes();
  std::ranges::fill(to, 0);
  if (format.has_header) {
    std::memcpy(to.data(), &count, sizeof count);
    to = to.subspan(RecordsFormat::kHeaderBytes);
  }
  std::memcpy(to.data(), bytes.c_str(), count * format.layout->size);
  return {make_frame({.payload = payload})};
}

/// `name` is taken as a file's, whose folders are left out.
FrameHandle with_origin(const FrameHandle& handle, nb::handle name, int64_t timestamp_ns,
                        int64_t duration_ns) {
  FrameData data = *handle.frame;
  data.info.timestamp_ns = timestamp_ns;
  data.info.duration_ns = duration_ns;
  if (const std::filesystem::path path = to_text(name); !path.empty()) {
    const std::string extension = path.extension();
    data.info.source = std::make_shared<Source>(Source{
        .path = path, .name = path.stem(), .extension = extension.substr(!extension.empty())});
  }
  return {make_frame(std::move(data))};
}

}  // namespace

void bind_imports(nb::module_& module) {
  module.def("import_image", import_image, nb::arg(), nb::arg(), nb::arg().none());
  module.def("import_tensor", import_tensor);
  module.def("import_audio", import_audio);
  module.def("import_bytes", import_bytes);
  module.def("import_records", import_records);
  module.def("with_origin", with_origin);
  module.def(
      "inbound_stream", [] { return foreign_streams().inbound_stream(); }, WithoutGil());
}

}  // namespace framelane::python
