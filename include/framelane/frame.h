#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/format.h"
#include "framelane/image_view.h"
#include "framelane/memory.h"

namespace framelane {

/// Content in one memory. Anything but an image is one run of bytes at `planes[0]`.
struct Payload {
  Format format;
  std::shared_ptr<Buffer> buffer;
  std::array<Plane, kMaxPlanes> planes;

  /// Lays `format` out in a buffer from `pool`. Image rows are aligned to 64 bytes.
  static Payload allocate(Format format, MemoryPool& pool);
  /// Lays `format` out in `buffer` with no padding. Throws Error if it does not fit.
  static Payload wrap(Format format, std::shared_ptr<Buffer> buffer);

  FrameKind kind() const { return kind_of(format); }
  MemoryType memory() const { return buffer ? buffer->memory() : MemoryType::Host; }
  /// Throws Error if the content is no image.
  ImageView image() const;
  /// Throws Error if the content is an image, whose rows may have gaps.
  std::span<uint8_t> bytes() const;
};

/// The file or address that a frame came from.
struct Source {
  std::string path;       ///< As the user would name it.
  std::string name;       ///< The file's stem.
  std::string folder;     ///< Below the input root; empty at the root.
  std::string extension;  ///< Without the dot.
};

struct FrameInfo {
  uint32_t stream = 0;
  uint64_t index = 0;  ///< Rises within a stream. Joins pair frames by it.
  int64_t timestamp_ns = 0;
  int64_t duration_ns = 0;
  std::shared_ptr<const Source> source;
  /// Passes by, in order, every step that does not ask for opaque frames.
  bool opaque = false;
  /// Travels with the stream's frames without being one, as a packet does that is needed only to
  /// decode others. It is not counted, and its index means nothing.
  bool auxiliary = false;

  /// Whether it is of a track that runs beside the frames, such as a video's sound.
  bool is_side_track() const { return opaque && auxiliary; }
};

/// Data that travels beside a frame's content: a host object, or a payload in a memory of its own.
struct Attachment {
  std::string name;
  std::shared_ptr<const void> object;
  Payload payload;
};

struct FrameData {
  FrameInfo info;
  Payload payload;
  std::vector<Attachment> attachments;
  std::shared_ptr<const FrameData> parent;  ///< The frame that this one was cut from.

  /// Replaces any attachment of the same name.
  void attach(Attachment attachment);
  const Attachment* attachment(std::string_view name) const;

  /// An object type names itself with `static constexpr std::string_view kAttachmentName`.
  template <class T>
  void attach(std::shared_ptr<const T> object) {
    attach({std::string(T::kAttachmentName), std::move(object), {}});
  }
  template <class T>
  const T* find() const {
    const Attachment* found = attachment(T::kAttachmentName);
    return found != nullptr ? static_cast<const T*>(found->object.get()) : nullptr;
  }
};

/// A shared handle. Neither the description nor the content changes once a frame is sent; to
/// change one, copy its FrameData, which shares the buffers.
using Frame = std::shared_ptr<const FrameData>;

inline Frame make_frame(FrameData data) { return std::make_shared<FrameData>(std::move(data)); }
/// `frame`'s identity, attachments and parent, with other content.
Frame with_payload(const Frame& frame, Payload payload);
/// Whether the holder of `frame` may write to its content, since nobody else can see it.
bool is_sole_owner(const Frame& frame);
/// The source's path, or `frame N`, for messages.
std::string describe(const FrameInfo& info);

}  // namespace framelane
