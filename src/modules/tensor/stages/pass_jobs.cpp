#include "modules/tensor/stages/pass_jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "embedded/tensor_pass.h"
#include "fuse/kernel/tiles.h"
#include "fuse/program.h"
#include "modules/tensor/parts/kernel_source.h"

namespace framelane::tensor {
namespace {

constexpr unsigned kElementsPerThread = 4;
constexpr unsigned kMostBlocks = 4096;

constexpr std::string_view kKernel = R"(
using Job = framelane::kernel::PassJob<{0}>;
static_assert(sizeof(Job) == {1}, "the host lays jobs out otherwise");
extern "C" __global__ void __launch_bounds__({2}) {3}(const Job* __restrict__ jobs) {{
  const Job& job = jobs[blockIdx.y];
  job.header.run(job.recodings, blockIdx.x * {2} + threadIdx.x, gridDim.x * {2});
}}
)";

size_t bytes_of_job(int recodings) {
  return sizeof(kernel::PassHeader) + recodings * sizeof(kernel::Recoding);
}

}  // namespace

std::string pass_kernel_source(int most_recodings) {
  return source_with_tensor_view({embedded::tensor_pass}) +
         fmt::format(kKernel, most_recodings, bytes_of_job(most_recodings), kernel::kThreads,
                     fuse::kKernelName);
}

void PassJobs::add(const Route& route, uint8_t* from, uint8_t* to) {
  for (const Pass& pass : route.passes) {
    const Job& job = jobs_.emplace_back(Job{pass.header(from, to), pass.recodings});
    most_recodings_ = std::max(most_recodings_, job.header.recoding_count);
    most_elements_ = std::max(most_elements_, job.header.element_count);
  }
}

int PassJobs::blocks_per_job() const {
  const unsigned blocks = most_elements_ / (kernel::kThreads * kElementsPerThread);
  return static_cast<int>(std::min(std::bit_ceil(blocks), kMostBlocks));
}

int PassJobs::job_slots() const { return static_cast<int>(std::bit_ceil(jobs_.size())); }

size_t PassJobs::job_bytes() const { return bytes_of_job(most_recodings_); }

void PassJobs::write(uint8_t* parameters) const {
  for (const Job& job : jobs_) {
    std::memcpy(parameters, &job.header, sizeof job.header);
    const auto recodings = std::as_bytes(std::span(job.recodings));
    std::ranges::copy(recodings, reinterpret_cast<std::byte*>(parameters + sizeof job.header));
    parameters += job_bytes();
  }
}

}  // namespace framelane::tensor
