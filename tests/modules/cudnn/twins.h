#pragma once

#include "host_run.h"
#include "modules/tensor/cudnn/cuda/cudnn_engine.h"

namespace framelane::cudnn {

/// A batch of random frames on the host, and its twin on the device, with the engine prepared.
class Twins {
 public:
  Twins(const Program& program, int frames, int capacity, Tuning tuning = {});

  cudaStream_t stream() const { return cuda::native(*stream_); }
  /// Fills the device's arena and outputs with NaN.
  void poison(const Program& program) const;
  /// Replaces the host's copy of the buffer that holds `view` with the device's.
  std::vector<float> download(const Program& program, const View& view) const;
  /// The seconds for one batch, in a graph that holds it `repeats` times.
  double time(int repeats);

 private:
  void copy(void* to, const void* from, size_t bytes) const;
  std::shared_ptr<Buffer> upload(std::span<const uint8_t> bytes) const;

  Device& device_ = open_cuda_device();
  std::unique_ptr<DeviceStream> stream_ = device_.create_stream();
  std::shared_ptr<Buffer> inputs_;
  std::shared_ptr<Buffer> outputs_;
  std::shared_ptr<Buffer> table_;

 public:
  HostRun host;
  CudnnEngine engine;
  infer::Batch batch;
  double seconds_to_prepare = 0;
};

}  // namespace framelane::cudnn
