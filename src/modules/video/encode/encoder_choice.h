// Which encoder does the work: the first of the candidates that really opens.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "modules/video/encode/encoder_options.h"

namespace framelane::video {

struct Candidate {
  std::string name;  ///< FFmpeg's.
  bool is_hardware = false;
  bool interleaves_chroma = false;  ///< It is given NV12 or P010.
};

/// Best first. Frames `on_device` go to NVENC or nowhere. Frames on the host go there only when it
/// is asked for, since trying it starts CUDA.
std::vector<Candidate> encoder_candidates(const EncodeSettings& settings, const StreamShape& shape,
                                          bool on_device);

struct Choice {
  std::optional<Candidate> opened;
  std::string failures;  ///< Why those before it did not open.
};

/// `open` throws Error for a candidate that does not open.
Choice open_first(const std::vector<Candidate>& candidates,
                  const std::function<void(const Candidate&)>& open);

/// What to tell the user: a note, a warning that hardware is missing, or an error.
Diagnostic describe_choice(const Choice& choice, const EncodeSettings& settings,
                           const ImageFormat& format);

}  // namespace framelane::video
