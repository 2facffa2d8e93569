// What a block of each kernel does: finds its frame in the parameter block, and runs its share.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_ENTRIES_H
#define FRAMELANE_VISION_DECODE_KERNEL_ENTRIES_H

#include "modules/vision/decode/kernel/passes.h"

namespace framelane::vision::decode {

enum class Pass { Find, Locate, Select };

struct PassArguments {
  unsigned char* parameters;  ///< The Settings, and then the jobs.
  int blocks_per_job;
};

template <class AnyBlock>
FL_FN void run_pass(Pass pass, const AnyBlock& block, int number, const PassArguments& arguments) {
  auto* settings = reinterpret_cast<Settings*>(arguments.parameters);
  Job& job = reinterpret_cast<Job*>(settings + 1)[number / arguments.blocks_per_job];
  if (job.tensors == nullptr) return;
  const Share share{number % arguments.blocks_per_job, arguments.blocks_per_job};
  if (pass == Pass::Find) find_candidates(block, share, *settings, job);
  if (pass == Pass::Locate) locate_people(block, share, *settings, job);
  if (pass == Pass::Select) select_detections(block, *settings, job);
}

}  // namespace framelane::vision::decode

#endif
