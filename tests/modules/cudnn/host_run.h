// Runs the cuDNN engine's launches on the host: its own kernel as it is, and plain loops with the
// same arguments in place of the libraries.
#pragma once

#include "modules/tensor/cudnn/plan/calls.h"

namespace framelane::cudnn {

/// An open axis is 1 if it is the first, and else `side`.
infer::Network load_network(const std::string& path, int64_t side);

/// Every byte of the arena and the outputs starts as part of a NaN.
class HostRun {
 public:
  HostRun(const Program& program, int frames, int capacity);

  /// The inputs of each frame in turn, or its outputs. Each is padded to a multiple of 8 elements.
  std::span<uint8_t> inputs() const { return inputs_.bytes; }
  std::span<uint8_t> outputs() const { return outputs_.bytes; }
  const Memory& memory() const { return memory_; }
  const infer::BatchTable& table() const { return table_; }

  void run(const Launch& launch, int64_t enough_threads);
  /// All frames of the buffer that holds an arena's `view`.
  std::span<uint8_t> bytes_of(const View& view) const;
  /// The elements of `view` in every frame.
  std::vector<float> read(const View& view) const;

 private:
  struct Ports {
    std::shared_ptr<Buffer> buffer;
    std::span<uint8_t> bytes;
    std::vector<void*> addresses;
  };

  Ports make_ports(Home home) const;

  const Program& program_;
  int frames_;
  std::shared_ptr<Buffer> constants_;
  std::shared_ptr<Buffer> arena_;
  Ports inputs_;
  Ports outputs_;
  Memory memory_;
  infer::BatchTable table_;
};

/// The L2 norm of the difference, over that of `expected`.
double relative_distance(const std::vector<float>& actual, const std::vector<float>& expected);

}  // namespace framelane::cudnn
