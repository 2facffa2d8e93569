#pragma once

#include <vector>

#include "modules/tensor/stages/pass_jobs.h"

namespace framelane::tensor {

/// The GPU's kernel for a run of stages, as a few threads that go last to first.
inline void run_kernel_on_host(const Route& route, uint8_t* from, uint8_t* to) {
  constexpr unsigned kThreads = 7;
  PassJobs jobs;
  jobs.add(route, from, to);
  std::vector<uint8_t> parameters(jobs.byte_size());
  jobs.write(parameters.data());
  for (size_t at = 0; at < parameters.size(); at += parameters.size() / jobs.job_slots()) {
    const auto* job = reinterpret_cast<const kernel::PassHeader*>(&parameters[at]);
    for (unsigned thread = kThreads; thread-- > 0;) {
      job->run(reinterpret_cast<const kernel::Recoding*>(job + 1), thread, kThreads);
    }
  }
}

}  // namespace framelane::tensor
