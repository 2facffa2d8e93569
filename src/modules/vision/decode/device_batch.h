// A batch of frames as a GPU decodes it. Needs no CUDA, so that it is tested anywhere.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "modules/vision/decode/kernel/entries.h"

namespace framelane::vision::decode {

/// The names of the passes' kernels, in the order of Pass.
inline constexpr const char* kKernelNames[] = {"decode_find", "decode_locate", "decode_select"};

/// For NVRTC. Each kernel takes one PassArguments, and has kThreads to a block.
std::string program_source();

/// It depends only on the tensors' shapes and on the slots, so a captured one stays right.
struct Launch {
  Pass pass;
  int blocks_per_job;
};

std::vector<Launch> launches_for(const Heads& heads);

/// The parameter block is the Settings and then a Job for each slot. The kernels count in the
/// jobs, so it must be uploaded anew for every batch.
size_t parameter_bytes(int slots);
/// `block` must be zeroed, which leaves the spare slots empty.
void write_parameters(const Settings& settings, std::span<const Job> jobs, uint8_t* block);

}  // namespace framelane::vision::decode
