#pragma once

#include "framelane/image_chain.h"

namespace framelane::video {

/// Draws pictures of any size and colours into one format, keeping their aspect with black bars.
class PictureFitter {
 public:
  explicit PictureFitter(const ImageFormat& format) : format_(format) {}

  /// `picture` itself if it has the format already. Throws Error.
  Payload fit(Payload picture);

 private:
  ImageChain chain_for(const ImageFormat& input) const;

  const ImageFormat format_;
  ImageFormat input_;
  ImageChain chain_;  ///< For `input_`.
};

}  // namespace framelane::video
