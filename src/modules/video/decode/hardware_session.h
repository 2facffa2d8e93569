#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "framelane/step.h"
#include "modules/video/decode/decoder.h"

namespace framelane::video {

/// A hardware decoder's part in decoding one track. It outlives its Decoder.
class HardwareSession {
 public:
  virtual ~HardwareSession() = default;

  /// `options`, changed so that the Decoder uses the hardware.
  virtual DecoderOptions attach(DecoderOptions options) = 0;
  /// Whether the hardware has turned the track down. It can tell only once it has seen a header.
  virtual bool has_refused() const = 0;
  /// To be held while a packet is decoded. It owns a lock only if that may start the hardware.
  virtual std::unique_lock<std::mutex> turn_to_start() { return {}; }
  /// Its Decoder is about to be destroyed.
  virtual void prepare_to_close() {}
  /// Blocks while too many of the surfaces that it has shared are in use.
  virtual void wait_for_surfaces() = 0;
  /// The picture's surface, as a scarce buffer that is valid on the step's stream.
  virtual Payload share_surface(AvFrame picture, StepContext& context) = 0;
};

/// Returns null for a track that the hardware cannot take.
using HardwareFactory = std::function<std::unique_ptr<HardwareSession>(const Track&)>;

}  // namespace framelane::video
