#pragma once

#include "modules/video/encode/encode_settings.h"

namespace framelane::video {

/// What is known of a stream at its first picture.
struct StreamShape {
  ImageFormat format;  ///< As encoded, so perhaps padded.
  AVRational time_base{1, 90'000};
  AVRational frame_rate{30, 1};
  AVRational pixel_aspect{0, 1};
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
  bool low_delay = false;
  int cores = 1;  ///< Its share of them.
};

/// `settings` in the words of the FFmpeg encoder called `name`, without the user's own options.
Options encoder_options(std::string_view name, const EncodeSettings& settings,
                        const StreamShape& shape);

}  // namespace framelane::video
