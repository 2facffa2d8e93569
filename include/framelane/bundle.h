// The frames that FramesMuxer has matched. One of them is the bundle's content, which is all that
// an ordinary step sees. Each other one is an attachment named after its pin, such as `input_2`.
#pragma once

#include <string>
#include <string_view>

#include "framelane/frame.h"

namespace framelane {

/// Adds `member` without its parent, and without attachments that have content of their own.
inline void add_to_bundle(FrameData& bundle, std::string pin, const FrameData& member) {
  FrameData rest{.info = member.info, .attachments = member.attachments};
  std::erase_if(rest.attachments, [](const Attachment& one) { return one.payload.buffer; });
  bundle.attach({std::move(pin), make_frame(std::move(rest)), member.payload});
}

/// The frame that came in on `pin`. Null if it was missing, or is the bundle's own content.
inline Frame bundled_frame(const FrameData& bundle, std::string_view pin) {
  const Attachment* found = pin.starts_with("input_") ? bundle.attachment(pin) : nullptr;
  if (found == nullptr) return nullptr;
  return with_payload(std::static_pointer_cast<const FrameData>(found->object), found->payload);
}

}  // namespace framelane
