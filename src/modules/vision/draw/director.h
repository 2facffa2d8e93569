#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "framelane/schema.h"
#include "modules/vision/draw/atlas.h"
#include "modules/vision/draw/style.h"

namespace framelane::draw {

/// Null unless the layout has the field, with that type, aligned and within a record.
const RecordField* find_field(const RecordLayout& layout, std::string_view name,
                              ElementType element);

/// The typesetter for Draw's font, and for the `labels` among the notes from upstream.
std::unique_ptr<Typesetter> make_typesetter(const Properties& properties, const Properties& notes);

[[noreturn]] void throw_no_picture();

/// What is to be drawn for one frame of records.
struct Drawing {
  Payload picture;     ///< Shared with others, and so to be copied.
  Scene scene;         ///< Without its lettering, whose addresses depend on the device.
  const Atlas* atlas;  ///< Null for no text. Lives as long as the director.
};

/// The part of Draw that is the same on every device. It reads no payload. Thread-safe.
class Director {
 public:
  explicit Director(const StepSetup& setup);

  /// Throws Error if the frame has no picture, or records that cannot be drawn.
  Drawing plan(const FrameData& frame);

 private:
  const Atlas* atlas_for(const ImageFormat& picture);

  const Style style_;
  std::mutex mutex_;
  std::unique_ptr<Typesetter> typesetter_;  ///< Null for no text.
  std::map<int, Atlas> atlases_;            ///< By size.
};

/// `records` turned into a frame of `picture`, without what travelled with the tensors and tracks.
Frame picture_frame(const FrameData& records, Payload picture);

}  // namespace framelane::draw
