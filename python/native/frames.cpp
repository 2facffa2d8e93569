// What a frame says of itself.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "arrays.h"
#include "conversions.h"
#include "core/passwords.h"
#include "framelane/batch.h"
#include "framelane/record_text.h"
#include "framelane/tensor.h"

namespace framelane::python {
namespace {

/// The fields of `framelane.Origin`.
nb::tuple origin_of(const FrameInfo& info) {
  const Source source = info.source ? *info.source : Source{};
  return nb::make_tuple(info.index, info.stream, info.timestamp_ns, info.duration_ns,
                        to_python(without_passwords(source.path)), to_python(source.name));
}

nb::str format_of(const Payload& payload) {
  const Format& format = payload.format;
  if (const auto* image = std::get_if<ImageFormat>(&format)) {
    return to_python(to_string(image->pixels));
  }
  if (const auto* encoded = std::get_if<EncodedFormat>(&format)) return to_python(encoded->codec);
  const auto* records = std::get_if<RecordsFormat>(&format);
  return to_python(records != nullptr ? records->layout->name : "");
}

nb::list members_of(const FrameData& frame) {
  nb::list members;
  if (const auto* batch = frame.find<BatchMembers>()) {
    for (const FrameInfo& member : batch->frames) members.append(origin_of(member));
  }
  return members;
}

nb::object record_layout_of(const Payload& payload) {
  const auto* records = std::get_if<RecordsFormat>(&payload.format);
  if (records == nullptr) return nb::none();
  nb::list fields;
  for (const RecordField& field : records->layout->fields) {
    fields.append(nb::make_tuple(to_python(field.name), element_of(field.element).name,
                                 field.offset, field.count, field.row));
  }
  return nb::make_tuple(records->layout->size, fields);
}

nb::dict record_text_of(const FrameData& frame) {
  nb::dict fields;
  const RecordText* text = text_of_records(frame);
  if (text == nullptr) return fields;
  for (const RecordText::Field& field : text->fields) {
    nb::list values;
    for (const std::string& value : field.values) values.append(to_python(value));
    fields[to_python(field.name)] = values;
  }
  return fields;
}

nb::object letterbox_of(const FrameData& frame) {
  const auto* box = frame.find<Letterbox>();
  if (box == nullptr) return nb::none();
  return nb::make_tuple(box->scale_x, box->scale_y, box->offset_x, box->offset_y);
}

std::optional<FrameHandle> picture_of(const FrameData& frame) {
  const Attachment* picture = frame.attachment(kPictureAttachment);
  if (picture == nullptr || !picture->payload.buffer) return std::nullopt;
  return FrameHandle{make_frame({frame.info, picture->payload})};
}

size_t bytes_held_by(const FrameData& frame) {
  size_t bytes = packed_bytes(frame.payload.format);
  for (const Attachment& attachment : frame.attachments) {
    bytes += packed_bytes(attachment.payload.format);
  }
  return bytes;
}

FrameHandle on_host(const FrameHandle& handle) {
  const Payload& payload = handle.frame->payload;
  if (payload.memory() != MemoryType::CudaDevice) return handle;
  return {with_payload(handle.frame, foreign_streams().copy(payload, MemoryType::Host))};
}

/// Binds `read`, a function of the frame, as a property.
template <class Read>
auto of_frame(Read read) {
  return [read](const FrameHandle& handle) { return read(*handle.frame); };
}

}  // namespace

void bind_frames(nb::module_& module) {
  using Data = const FrameData&;
  nb::class_<FrameHandle>(module, "Frame")
      .def_prop_ro("kind",
                   of_frame([](Data data) { return to_python(to_string(data.payload.kind())); }))
      .def_prop_ro("format", of_frame([](Data data) { return format_of(data.payload); }))
      .def_prop_ro("is_on_gpu", of_frame([](Data data) {
                     return data.payload.memory() == MemoryType::CudaDevice;
                   }))
      .def_prop_ro("bytes_held", of_frame(bytes_held_by))
      .def_prop_ro("origin", of_frame([](Data data) { return origin_of(data.info); }))
      .def_prop_ro("size", of_frame([](Data data) {
                     const auto* image = std::get_if<ImageFormat>(&data.payload.format);
                     return image != nullptr ? nb::make_tuple(image->width, image->height)
                                             : nb::make_tuple(0, 0);
                   }))
      .def_prop_ro("sample_rate", of_frame([](Data data) {
                     const auto* audio = std::get_if<AudioFormat>(&data.payload.format);
                     return audio != nullptr ? audio->sample_rate : 0;
                   }))
      .def_prop_ro("record_layout",
                   of_frame([](Data data) { return record_layout_of(data.payload); }))
      .def_prop_ro("record_text", of_frame(record_text_of))
      .def_prop_ro("members", of_frame(members_of))
      .def_prop_ro("letterbox", of_frame(letterbox_of))
      .def_prop_ro("picture", of_frame(picture_of))
      .def("arrays", of_frame(arrays_of))
      .def("on_host", on_host, WithoutGil());
}

}  // namespace framelane::python
