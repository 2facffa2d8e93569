// A launch that is ready for a stream, and what makes one of each kind.
#pragma once

#include <functional>

#include "cuda/runtime.h"
#include "modules/tensor/cudnn/plan/calls.h"

namespace framelane::cudnn {

/// Queues a launch. It does not allocate or wait once it has run once, so it may then be captured.
using Operation = std::function<void(const infer::BatchTable&, cudaStream_t)>;

/// What the libraries may use during a call.
struct Workspace {
  static constexpr size_t kBytes = size_t{32} << 20;
  void* data = nullptr;
};

/// The same call on memory that nothing else uses, so that it can be tried while batches run.
template <class Call>
struct Trial {
  Call call;
  Workspace workspace;
  cudaStream_t stream = nullptr;
};

/// Compiles the kernels that the process does not have yet, side by side. Thread-safe.
void load_kernels(const std::vector<Style>& styles);
/// `overlaps` lets it be set up while the kernel before it ends, on cards that can.
Operation make_pass(const PassCall& call, int frames, bool overlaps);

/// A cuBLASLt handle, which its operations share.
class Products {
 public:
  Products();
  /// Times up to `candidates` of the library's suggestions, and keeps the fastest.
  Operation make(const ProductCall& call, Workspace workspace, const Trial<ProductCall>& trial,
                 int candidates) const;

 private:
  std::shared_ptr<void> handle_;
};

/// A cuDNN handle, which its operations share.
class Convolutions {
 public:
  Convolutions();
  Operation make(const ConvolutionCall& call, Workspace workspace,
                 const Trial<ConvolutionCall>& trial) const;

 private:
  std::shared_ptr<void> handle_;
};

/// From the loader's path, or else the toolkit that the build used. Throws Error.
void* library_symbol(const std::string& library, const char* name);

/// What `enqueue` puts on a stream, captured so that it can be timed without the host's part.
class Graph {
 public:
  Graph(cudaStream_t stream, const std::function<void()>& enqueue);
  /// The seconds that the device takes for `replays` in a row.
  double time(int replays) const;

 private:
  cudaStream_t stream_;
  std::shared_ptr<CUgraphExec_st> ready_;
};

/// The least time, in seconds, that the device takes for what `enqueue` puts on `stream`. It is
/// measured in a graph that holds it `repeats` times.
double time_in_graph(cudaStream_t stream, int repeats, const std::function<void()>& enqueue);

}  // namespace framelane::cudnn
