#include "modules/overlay/pictures.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "framelane/tensor.h"
#include "framelane/transfer.h"
#include "modules/image/ops/color.h"
#include "modules/vision/draw/director.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::overlay {
namespace {

Frame picture_with(const FrameData& records, const Backend& backend, StepContext& context) {
  for (const std::string_view name : {kSecondInput, kPictureAttachment}) {
    const Attachment* found = records.attachment(name);
    if (found == nullptr || found->payload.kind() != FrameKind::Image) continue;
    FrameData rest = records;
    std::erase_if(rest.attachments, [&](const Attachment& one) { return one.name == name; });
    return draw::picture_frame(rest, within_reach(found->payload, backend, context));
  }
  throw Error("E940", "these records come without a picture to draw on",
              "Connect the pictures as a second input. MotionVectorExtractor sends them with "
              "sendDecodedFrame=true.");
}

}  // namespace

Inputs RecordsStep::split_inputs(std::span<Frame> frames, const Backend& backend,
                                 StepContext& context) {
  if (frames[1]) second_has_records_ = frames[1]->payload.kind() == FrameKind::Records;
  Inputs inputs;
  for (Frame& frame : frames) {
    if (!frame) continue;
    for (const Attachment& one : frame->attachments) {
      if (one.payload.kind() == FrameKind::Records) inputs.attached.push_back(one.payload);
    }
    if (frame->payload.kind() == FrameKind::Records) {
      inputs.records.push_back(frame->payload);
    } else if (!inputs.picture) {
      inputs.picture = std::move(frame);
    }
  }
  if (!inputs.picture && frames[0]) inputs.picture = picture_with(*frames[0], backend, context);
  // MotionVectorExtractor sends its records both ways, and they are drawn once.
  std::erase_if(inputs.attached, [&](const Payload& one) {
    const auto& layout = std::get<RecordsFormat>(one.format).layout;
    return std::ranges::any_of(inputs.records, [&](const Payload& other) {
      return other.buffer == one.buffer || (one.memory() != other.memory() &&
                                            std::get<RecordsFormat>(other.format).layout == layout);
    });
  });
  return inputs;
}

Frame writable(Frame frame, const Backend& backend, StepContext& context) {
  if (backend.memory() == MemoryType::Host && is_sole_owner(frame)) return frame;
  return with_payload(frame, copy_payload(frame->payload, backend.memory(), context));
}

Payload within_reach(const Payload& payload, const Backend& backend, StepContext& context) {
  if (backend.memory() == MemoryType::CudaDevice) {
    if (payload.memory() == MemoryType::CudaDevice) return payload;
    return copy_payload(payload, MemoryType::CudaDevice, context);
  }
  if (is_host_readable(payload.memory())) return payload;
  throw Error("E940",
              "what travels with this frame is in " + std::string(to_string(payload.memory())) +
                  " memory; expected HOST",
              "Connect it as a second input, so that it is copied.");
}

Figures figures_over(const Payload& records) {
  const auto& format = std::get<RecordsFormat>(records.format);
  const uint8_t* content = records.planes[0].data;
  return {.first = content + (format.has_header ? RecordsFormat::kHeaderBytes : 0),
          .counted = format.has_header ? reinterpret_cast<const unsigned*>(content) : nullptr,
          .room = static_cast<int>(std::min<size_t>(format.count, INT32_MAX)),
          .size = static_cast<int>(format.layout->size)};
}

Mix make_mix(const std::array<double, 4>& row, int most_in, int most_out) {
  const auto fixed = [](double value) {
    return std::llround(std::ldexp(value, Mix::kFractionBits));
  };
  Mix mix{.bias = fixed(row[3] * most_out + 0.5), .most = most_out};
  for (int c = 0; c < 3; ++c) mix.gain[c] = fixed(row[c] * most_out / most_in);
  return mix;
}

int largest_level(PixelFormat format) { return (1 << info(format).bits) - 1; }

Stamp stamp_from(const ImageView& source, const ImageFormat& target) {
  Stamp stamp{.source = draw::canvas_of(source)};
  const ops::ColorTransform transform = ops::conversion(source.format, target);
  for (int c = 0; c < 3; ++c) {
    stamp.mixes[c] =
        make_mix(transform.m[c], largest_level(source.format.pixels), largest_level(target.pixels));
  }
  return stamp;
}

Frame stamped(Frame frame, Stamp stamp, const Placement& placement, const Backend& backend,
              StepContext& context) {
  const ImageFormat format = frame->payload.image().format;
  stamp.left = placement.left;
  stamp.top = placement.top;
  stamp.area = {std::max(stamp.left, 0) & ~1, std::max(stamp.top, 0) & ~1,
                std::min(stamp.left + stamp.source.width, format.width),
                std::min(stamp.top + stamp.source.height, format.height)};
  stamp.opacity = static_cast<int>(std::lround(placement.opacity * draw::kOpaque));
  if (stamp.cell_columns() <= 0 || stamp.cell_rows() <= 0 || stamp.opacity == 0) return frame;
  if (!placement.uses_alpha) stamp.source.alpha = {};
  frame = writable(std::move(frame), backend, context);
  stamp.target = draw::canvas_of(frame->payload.image());
  backend.stamp(stamp, context);
  return frame;
}

}  // namespace framelane::overlay
