// Runs the codec modules' CPU steps on one frame.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "framelane/image_metadata.h"
#include "framelane/module.h"

namespace framelane::testing {

using File = std::vector<uint8_t>;
using Settings = std::map<std::string, Value>;

struct Outcome {
  Frame frame;
  std::vector<std::string> warnings;  ///< Their codes.

  ImageFormat format() const { return frame->payload.image().format; }
  const ImageMetadata& metadata() const { return *frame->find<ImageMetadata>(); }
  /// An encoded frame's bytes, or an image's packed rows.
  File bytes() const;
};

const ModuleSchema& codec_schema(const std::string& name);

Outcome decode(const File& file, const Settings& settings = {}, StepSetup setup = {});
Outcome encode(const Frame& image, const std::string& format, Settings settings = {});

/// The code and message of the Error that `action` throws; empty if it throws none.
std::string error_of(const std::function<void()>& action);

/// Seeded noise: the hardest case for a lossless codec.
Frame noise_image(ImageFormat format, const ImageMetadata& metadata = {});
/// Smooth ramps, which survive a lossy codec. For 8-bit formats.
Frame ramp_image(ImageFormat format, const ImageMetadata& metadata = {});

File file_of(std::string_view text);
File exif_with_orientation(int orientation);
/// The smallest profile that libpng accepts, padded with noise to `size`.
File icc_profile(std::string_view color_space, size_t size = 1000);

}  // namespace framelane::testing
