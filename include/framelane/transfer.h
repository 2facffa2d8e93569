#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framelane/step.h"

namespace framelane {

/// Copies `from` into pooled `memory`, and counts the copy. Where a device is involved the copy is
/// queued on the step's stream, through pinned staging if `from` is pageable.
Payload copy_payload(const Payload& from, MemoryType memory, StepContext& context);

struct TransferOptions {
  MemoryType to = MemoryType::CudaDevice;
  bool content = true;                   ///< Whether the frame's own content moves.
  std::vector<std::string> attachments;  ///< Those that move too.
  bool copy_if_there = false;            ///< Copy even what is already in that memory.
  bool wait = false;                     ///< Send only finished copies. Downloads always do.
};

/// A device step that moves frames between memories.
std::unique_ptr<Step> make_transfer_step(TransferOptions options);

}  // namespace framelane
