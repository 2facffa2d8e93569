#include "framelane/frame.h"

#include <fmt/core.h>

#include "framelane/diagnostic.h"

namespace framelane {
namespace {

constexpr size_t kRowAlignment = 64;

/// Sets the strides and returns the bytes needed. With a `start`, sets the planes' addresses too.
size_t lay_out(Payload& payload, size_t row_alignment, uint8_t* start) {
  const auto* image = std::get_if<ImageFormat>(&payload.format);
  if (image == nullptr) {
    const size_t size = packed_bytes(payload.format);
    payload.planes[0] = {start, static_cast<ptrdiff_t>(size)};
    return size;
  }
  if (image->width < 1 || image->height < 1 || image->width > kMaxImageSide ||
      image->height > kMaxImageSide) {
    throw Error("E903", fmt::format("an image of {} was asked for; each side must be 1 to {}",
                                    to_string(*image), kMaxImageSide));
  }
  size_t size = 0;
  for (int plane = 0; plane < info(image->pixels).plane_count; ++plane) {
    const size_t stride =
        (image->row_bytes(plane) + row_alignment - 1) / row_alignment * row_alignment;
    payload.planes[plane] = {start != nullptr ? start + size : nullptr,
                             static_cast<ptrdiff_t>(stride)};
    size += stride * image->plane_height(plane);
  }
  return size;
}

}  // namespace

Payload Payload::allocate(Format format, MemoryPool& pool) {
  Payload payload{.format = std::move(format)};
  payload.buffer = pool.allocate(lay_out(payload, kRowAlignment, nullptr));
  lay_out(payload, kRowAlignment, payload.buffer->data());
  return payload;
}

Payload Payload::wrap(Format format, std::shared_ptr<Buffer> buffer) {
  Payload payload{.format = std::move(format), .buffer = std::move(buffer)};
  const size_t needed = lay_out(payload, 1, nullptr);
  if (needed > payload.buffer->size()) {
    throw Error("E903", fmt::format("a buffer of {} bytes was given for content of {}",
                                    payload.buffer->size(), needed));
  }
  lay_out(payload, 1, payload.buffer->data());
  return payload;
}

ImageView Payload::image() const {
  const auto* image = std::get_if<ImageFormat>(&format);
  if (image == nullptr) {
    throw Error("E902", fmt::format("expected an image, but the frame is {}", to_string(kind())));
  }
  return {*image, planes};
}

std::span<uint8_t> Payload::bytes() const {
  if (kind() == FrameKind::Image) throw Error("E902", "expected bytes, but the frame is an image");
  return {planes[0].data, packed_bytes(format)};
}

void FrameData::attach(Attachment attachment) {
  std::erase_if(attachments, [&](const Attachment& old) { return old.name == attachment.name; });
  attachments.push_back(std::move(attachment));
}

const Attachment* FrameData::attachment(std::string_view name) const {
  for (const Attachment& candidate : attachments) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

Frame with_payload(const Frame& frame, Payload payload) {
  return make_frame({frame->info, std::move(payload), frame->attachments, frame->parent});
}

bool is_sole_owner(const Frame& frame) {
  const std::shared_ptr<Buffer>& buffer = frame->payload.buffer;
  if (frame.use_count() != 1 || buffer.use_count() != 1 || buffer->is_read_only()) return false;
  // use_count() is a relaxed read. Taking and dropping a reference orders our writes after the
  // reads of whoever let go last.
  (void)Frame(frame);
  (void)std::shared_ptr<Buffer>(buffer);
  return true;
}

std::string describe(const FrameInfo& info) {
  if (info.source && !info.source->path.empty()) return info.source->path;
  return fmt::format("frame {}", info.index);
}

}  // namespace framelane
