// What BoxDecode's steps share, whichever device they run on.
#pragma once

#include "framelane/derivation.h"
#include "modules/vision/decode/kernel/job.h"

namespace framelane::vision::decode {

/// A frame that is ready for the passes of kernel/passes.h.
struct Prepared {
  Job job;
  Frame result;     ///< Its content is valid once the passes have run.
  Payload scratch;  ///< Must live until then.
};

class Decoder {
 public:
  explicit Decoder(const StepSetup& setup);

  const Settings& settings() const { return settings_; }
  void reconfigure(const Properties& properties);

  /// Allocates in `memory`, where the frame is, and reads none of it. Throws Error if the frame's
  /// tensors are not the planned ones. Thread-safe.
  Prepared prepare(const Frame& frame, MemoryType memory, StepContext& context) const;

 private:
  std::vector<TensorSpec> inputs_;
  Settings settings_;
  Letterbox assumed_;  ///< For frames that have none.
  std::shared_ptr<const RecordLayout> layout_;
};

}  // namespace framelane::vision::decode
