#include "modules/tensor/cudnn/cuda/cudnn_engine.h"

#include <fmt/format.h>

namespace framelane::cudnn {
namespace {

/// The driver's calls need the thread to have made the context current.
void use_device() { cuda::check(cudaSetDevice(0), "use the device"); }

}  // namespace

CudnnEngine::CudnnEngine(Program program, Device& device, int max_batch, Tuning tuning)
    : program_(std::move(program)),
      device_(device),
      tuning_(tuning),
      setup_stream_(device.create_stream()),
      constants_(allocate(program_.constants.size())),
      arena_(allocate(program_.arena_bytes * max_batch)),
      workspace_(allocate(Workspace::kBytes)),
      memory_{constants_->data(), arena_->data(), max_batch} {
  use_device();
  for (const Launch& launch : program_.launches) {
    if (launch.kind == Kind::Product && !products_) products_.emplace();
    if (launch.kind == Kind::Convolution && !convolutions_) convolutions_.emplace();
  }
  cudaStream_t stream = cuda::native(*setup_stream_);
  cuda::check(cudaMemcpyAsync(constants_->data(), program_.constants.data(),
                              program_.constants.size(), cudaMemcpyHostToDevice, stream),
              "copy a network's weights");
  cuda::check(cudaStreamSynchronize(stream), "copy a network's weights");
  program_.constants = std::vector<uint8_t>();
}

std::shared_ptr<Buffer> CudnnEngine::allocate(size_t bytes) const {
  return device_.pool(MemoryType::CudaDevice).allocate(std::max<size_t>(bytes, 1));
}

void CudnnEngine::prepare(int count) {
  if (operations_.contains(count)) return;
  use_device();
  const int64_t enough_threads =
      int64_t{tuning_.threads_per_multiprocessor} * cuda::device_facts().multiprocessors;
  std::vector<Call> calls;
  std::vector<Style> styles;
  for (const Launch& launch : program_.launches) {
    calls.push_back(make_call(program_, launch, memory_, count, enough_threads));
    if (const auto* pass = std::get_if<PassCall>(&calls.back())) styles.push_back(pass->style);
  }
  load_kernels(styles);

  // Earlier batches may still be using the arena and the workspace.
  const auto spare = allocate(Workspace::kBytes + program_.arena_bytes * count);
  const Workspace spare_workspace{spare->data()};
  const Memory spare_memory{memory_.constants, spare->data() + Workspace::kBytes, count};
  cudaStream_t stream = cuda::native(*setup_stream_);
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamSynchronize)> wait_before_spare_goes(
      stream, cudaStreamSynchronize);
  const Workspace workspace{workspace_->data()};

  std::vector<Operation> operations;
  for (size_t position = 0; position < calls.size(); ++position) {
    const Call& call = calls[position];
    if (const auto* pass = std::get_if<PassCall>(&call)) {
      operations.push_back(make_pass(*pass, count, tuning_.overlaps && position > 0));
      continue;
    }
    const Call tried = make_call(program_, program_.launches[position], spare_memory, count, 0);
    if (const auto* product = std::get_if<ProductCall>(&call)) {
      operations.push_back(products_->make(*product, workspace,
                                           {std::get<ProductCall>(tried), spare_workspace, stream},
                                           tuning_.candidates));
    } else {
      operations.push_back(
          convolutions_->make(std::get<ConvolutionCall>(call), workspace,
                              {std::get<ConvolutionCall>(tried), spare_workspace, stream}));
    }
  }
  cuda::check(cudaStreamSynchronize(stream), "try a network's launches");
  operations_[count] = std::move(operations);
}

void CudnnEngine::run(const infer::Batch& batch, void* stream) {
  use_device();
  for (const Operation& operation : operations(batch.count)) {
    operation(batch.on_device, static_cast<cudaStream_t>(stream));
  }
}

}  // namespace framelane::cudnn

namespace framelane::infer {

std::unique_ptr<Engine> make_cudnn_engine(const EngineSetup& setup) {
  try {
    return std::make_unique<cudnn::CudnnEngine>(cudnn::make_program(*setup.network), *setup.device,
                                                setup.max_batch);
  } catch (const cudnn::Unsupported& lack) {
    throw Error("E540", fmt::format("the cudnn engine lacks {}", lack.what()),
                "set engine=onnxruntime");
  }
}

}  // namespace framelane::infer
