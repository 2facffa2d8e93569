// The kernel of a run of stages, and its parameters for a batch. Needs no CUDA toolkit.
#pragma once

#include <string>
#include <vector>

#include "modules/tensor/stages/route.h"

namespace framelane::tensor {

/// The source of the kernel whose jobs are kernel::PassJob<most_recodings>. A row of its grid takes
/// a job.
std::string pass_kernel_source(int most_recodings);

/// The passes of a batch of frames, as the jobs of one launch.
class PassJobs {
 public:
  /// `from` and `to` are the frames' contents.
  void add(const Route& route, uint8_t* from, uint8_t* to);

  bool empty() const { return jobs_.empty(); }
  int most_recodings() const { return most_recodings_; }
  /// Of the grid. Both take few values, so that graphs can be reused.
  int blocks_per_job() const;
  int job_slots() const;

  size_t byte_size() const { return job_slots() * job_bytes(); }
  /// Into byte_size() zeroed bytes.
  void write(uint8_t* parameters) const;

 private:
  struct Job {
    kernel::PassHeader header;
    std::vector<kernel::Recoding> recodings;
  };

  size_t job_bytes() const;

  std::vector<Job> jobs_;
  int most_recodings_ = 2;
  unsigned most_elements_ = 0;
};

}  // namespace framelane::tensor
