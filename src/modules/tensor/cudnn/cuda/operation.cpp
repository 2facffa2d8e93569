#include "modules/tensor/cudnn/cuda/operation.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/shared_library.h"

namespace framelane::cudnn {
namespace {

using cuda::check;

template <class Object>
using Owned = std::unique_ptr<Object, cudaError_t (*)(Object*)>;

Owned<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "make an event");
  return {event, cudaEventDestroy};
}

}  // namespace

void* library_symbol(const std::string& library, const char* name) {
  try {
    return load_symbol(library, name);
  } catch (const Error& error) {
    const auto in_toolkit = std::filesystem::path(FRAMELANE_TOOLKIT_LIBRARIES) / library;
    if (exists(in_toolkit)) return load_symbol(in_toolkit, name);
    throw FatalError(
        "E541", fmt::format("the cudnn engine needs {}: {}", library, error.diagnostic().message),
        "install it, add its folder to LD_LIBRARY_PATH, or set engine=onnxruntime");
  }
}

Graph::Graph(cudaStream_t stream, const std::function<void()>& enqueue) : stream_(stream) {
  cudaGraph_t recorded = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "start a capture");
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
    throw;
  }
  check(cudaStreamEndCapture(stream, &recorded), "end a capture");
  const Owned<CUgraph_st> graph(recorded, cudaGraphDestroy);
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, recorded, 0), "instantiate a graph");
  ready_.reset(ready, cudaGraphExecDestroy);
}

double Graph::time(int replays) const {
  const auto start = make_event();
  const auto end = make_event();
  const auto replay = [&] { check(cudaGraphLaunch(ready_.get(), stream_), "replay a graph"); };
  replay();  // Keeps the device busy while the host queues those that count.
  check(cudaEventRecord(start.get(), stream_), "record an event");
  for (int done = 0; done < replays; ++done) replay();
  check(cudaEventRecord(end.get(), stream_), "record an event");
  check(cudaEventSynchronize(end.get()), "time a graph");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "time a graph");
  return milliseconds * 1e-3;
}

double time_in_graph(cudaStream_t stream, int repeats, const std::function<void()>& enqueue) {
  const Graph graph(stream, [&] {
    for (int done = 0; done < repeats; ++done) enqueue();
  });
  return std::min({graph.time(1), graph.time(1), graph.time(1)}) / repeats;
}

}  // namespace framelane::cudnn
