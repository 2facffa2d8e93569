#pragma once

#include "modules/tensor/cudnn/cuda/operation.h"

namespace framelane::cudnn {

struct Tuning {
  int candidates = 1;                    ///< The algorithms that are timed for each product.
  bool overlaps = true;                  ///< See make_pass.
  int threads_per_multiprocessor = 512;  ///< See make_call.
};

/// Runs a Program on the device.
class CudnnEngine final : public infer::Engine {
 public:
  CudnnEngine(Program program, Device& device, int max_batch, Tuning tuning = {});

  void prepare(int count) override;
  void run(const infer::Batch& batch, void* stream) override;
  bool can_capture() const override { return true; }

  /// One for each of the program's launches, once prepared.
  const std::vector<Operation>& operations(int count) const { return operations_.at(count); }
  const Memory& memory() const { return memory_; }

 private:
  std::shared_ptr<Buffer> allocate(size_t bytes) const;

  Program program_;
  Device& device_;
  Tuning tuning_;
  std::unique_ptr<DeviceStream> setup_stream_;
  std::shared_ptr<Buffer> constants_;
  std::shared_ptr<Buffer> arena_;
  std::shared_ptr<Buffer> workspace_;
  Memory memory_;
  std::optional<Products> products_;
  std::optional<Convolutions> convolutions_;
  std::map<int, std::vector<Operation>> operations_;
};

}  // namespace framelane::cudnn
