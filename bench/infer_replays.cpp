// framelane-infer-replays MODEL SIDE BATCH REPLAYS RUNS
// Times the cuDNN engine as peers/infer_torch.py times PyTorch, and writes its outputs to ours.bin.
// It is a program apart so that framelane-bench starts without CUDA's libraries.
#include <fmt/format.h>

#include <fstream>

#include "modules/tensor/cudnn/cuda/operation.h"
#include "modules/tensor/infer/network.h"

namespace framelane::bench {
namespace {

size_t bytes_of(const TensorSpec& tensor) {
  return onnx::element_count(tensor.shape) * size_of(tensor.element);
}

void measure(const std::string& model, int side, int count, int replays, int runs) {
  const auto network = std::make_shared<infer::Network>(
      infer::make_network(onnx::load_model(model), {{1, 3, side, side}}));
  if (!network->shapes.unknown_operator.empty()) {
    throw std::runtime_error("the engine lacks the operator " + network->shapes.unknown_operator);
  }
  network->outputs = infer::find_outputs(*network);
  Device& device = open_cuda_device();
  const auto queue = device.create_stream();
  cudaStream_t stream = cuda::native(*queue);
  const auto copy = [&](void* to, const void* from, size_t bytes) {
    cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy");
    cuda::check(cudaStreamSynchronize(stream), "copy");
  };
  std::vector<std::shared_ptr<Buffer>> buffers;
  const auto allocate = [&](size_t bytes) {
    return buffers.emplace_back(device.pool(MemoryType::CudaDevice).allocate(bytes))->data();
  };

  std::vector<char> bytes(bytes_of(network->inputs[0]));
  if (!std::ifstream("input.bin", std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error("cannot read input.bin");
  }
  std::vector<void*> addresses;
  for (int frame = 0; frame < count; ++frame) {
    copy(addresses.emplace_back(allocate(bytes.size())), bytes.data(), bytes.size());
  }
  for (int frame = 0; frame < count; ++frame) {
    for (const TensorSpec& output : network->outputs)
      addresses.push_back(allocate(bytes_of(output)));
  }
  auto* table = reinterpret_cast<void**>(allocate(addresses.size() * sizeof(void*)));
  copy(static_cast<void*>(table), addresses.data(), addresses.size() * sizeof(void*));
  const infer::Batch batch{count, {addresses.data(), &addresses[count]}, {table, table + count}};

  const auto engine = infer::make_cudnn_engine({network, count, 1, &device});
  engine->prepare(count);
  const cudnn::Graph graph(stream, [&] { engine->run(batch, stream); });
  graph.time(replays);
  for (int run = 0; run < runs; ++run) fmt::print("{}\n", graph.time(replays));

  std::ofstream file("ours.bin", std::ios::binary);
  auto address = addresses.end() - std::ssize(network->outputs);
  for (const TensorSpec& output : network->outputs) {
    bytes.resize(bytes_of(output));
    copy(bytes.data(), *address++, bytes.size());
    file.write(bytes.data(), std::ssize(bytes));
  }
}

}  // namespace
}  // namespace framelane::bench

int main(int argc, char** argv) {
  try {
    if (argc != 6) throw std::runtime_error("'framelane bench infer' runs this program");
    framelane::bench::measure(argv[1], std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]),
                              std::stoi(argv[5]));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
