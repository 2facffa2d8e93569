#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "framelane/schema.h"
#include "modules/overlay/pictures.h"

namespace framelane::overlay {

/// A picture that serves many frames, and so is uploaded only once. Thread-safe.
class Still {
 public:
  /// `picture` is in host memory.
  explicit Still(Payload picture) : host_(std::move(picture)) {}

  /// In the backend's memory, and valid for the work that is queued next on the context's stream.
  ImageView view(const Backend& backend, StepContext& context);
  const ImageFormat& format() const { return std::get<ImageFormat>(host_.format); }
  /// `frame` with the picture laid over it. The CPU converts the picture's colours once, and keeps
  /// the latest result.
  Frame stamp_on(Frame frame, const Placement& placement, const Backend& backend,
                 StepContext& context);

 private:
  /// Planes of colour in the levels of pictures like `target`, and then alpha, one below another.
  Payload converted_for(const ImageFormat& target, StepContext& context);

  const Payload host_;
  std::mutex mutex_;
  Payload converted_;
  ImageFormat converted_for_;
  Payload device_;
  std::shared_ptr<const Fence> uploaded_;
};

/// Decodes the image file that `property` names. Throws Error.
Payload load_picture(const Properties& properties, const std::string& property);
/// Of a module that reads the file that `property` names, if it names one.
Facts facts_of_reading(const Properties& properties, const std::string& property);

}  // namespace framelane::overlay
