#include "modules/vision/decode/device_batch.h"

#include <fmt/core.h>

#include <cstring>

#include "embedded/block.h"
#include "embedded/boxes.h"
#include "embedded/cell_values.h"
#include "embedded/detection.h"
#include "embedded/entries.h"
#include "embedded/heads.h"
#include "embedded/job.h"
#include "embedded/overlap.h"
#include "embedded/passes.h"
#include "embedded/peaks.h"
#include "embedded/results.h"
#include "modules/tensor/parts/kernel_source.h"

namespace framelane::vision::decode {
namespace {

/// A block takes a person at a time.
constexpr int kLocatingBlocks = 64;

constexpr std::string_view kEntry = R"(
namespace framelane::vision::decode {{
extern "C" __global__ void __launch_bounds__(kThreads) {name}(PassArguments arguments) {{
  static_assert(sizeof(Settings) == {settings} && sizeof(Job) == {job},
                "the host lays the parameters out in another way");
  run_pass(Pass({pass}), Block(), int(blockIdx.x), arguments);
}}
}}
)";

static_assert(sizeof(Settings) % alignof(Job) == 0);

}  // namespace

std::string program_source() {
  std::string source = tensor::source_with_tensor_view(
      {embedded::detection, embedded::boxes, embedded::block, embedded::heads,
       embedded::cell_values, embedded::job, embedded::peaks, embedded::overlap, embedded::results,
       embedded::passes, embedded::entries});
  for (size_t pass = 0; pass < std::size(kKernelNames); ++pass) {
    source += fmt::format(kEntry, fmt::arg("name", kKernelNames[pass]), fmt::arg("pass", pass),
                          fmt::arg("settings", sizeof(Settings)), fmt::arg("job", sizeof(Job)));
  }
  return source;
}

std::vector<Launch> launches_for(const Heads& heads) {
  std::vector<Launch> launches{{Pass::Find, (heads.candidate_count + kThreads - 1) / kThreads}};
  if (heads.box_coding == BoxCoding::Peaks) launches.push_back({Pass::Locate, kLocatingBlocks});
  launches.push_back({Pass::Select, 1});
  return launches;
}

size_t parameter_bytes(int slots) { return sizeof(Settings) + slots * sizeof(Job); }

void write_parameters(const Settings& settings, std::span<const Job> jobs, uint8_t* block) {
  std::memcpy(block, &settings, sizeof settings);
  std::memcpy(block + sizeof settings, jobs.data(), jobs.size_bytes());
}

}  // namespace framelane::vision::decode
