#include "modules/tensor/parts/frames.h"

#include <fmt/core.h>

#include "framelane/diagnostic.h"

namespace framelane::tensor {

TensorFormat content_format(const TensorSet& tensors) {
  const auto size = static_cast<int64_t>(byte_size(tensors.tensors));
  if (tensors.tensors.size() == 1) {
    const TensorSpec& only = tensors.tensors.front();
    if (!only.tiling && only.offset == 0) return {only.element, only.shape};
  }
  return {ElementType::U8, {size}};
}

Frame make_tensor_frame(const Frame& from, Payload content,
                        std::shared_ptr<const TensorSet> tensors) {
  FrameData data{from->info, std::move(content), from->attachments, from->parent};
  data.attach(std::move(tensors));
  return make_frame(std::move(data));
}

std::shared_ptr<const TensorSet> tensors_of(const FrameData& frame) {
  const auto* format = std::get_if<TensorFormat>(&frame.payload.format);
  if (format == nullptr) {
    throw Error("E501", fmt::format("expected tensors, but the frame is {}",
                                    to_string(frame.payload.kind())));
  }
  const Attachment* attached = frame.attachment(TensorSet::kAttachmentName);
  if (attached == nullptr || !attached->object) {
    return std::make_shared<TensorSet>(
        TensorSet{{{.element = format->element, .shape = format->shape}}});
  }
  auto tensors = std::static_pointer_cast<const TensorSet>(attached->object);
  const size_t needed = byte_size(tensors->tensors);
  const size_t held = frame.payload.bytes().size();
  if (needed > held) {
    throw Error("E501",
                fmt::format("the frame has {} bytes, but its tensors need {}", held, needed));
  }
  for (const TensorSpec& spec : tensors->tensors) {
    if (spec.tiling || spec.offset % size_of(spec.element) == 0) continue;
    throw Error("E501",
                fmt::format("a tensor of {} cannot start at byte {}", describe(spec), spec.offset));
  }
  return tensors;
}

}  // namespace framelane::tensor
