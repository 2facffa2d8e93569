// Dense convolutions by cuDNN.
#include <cudnn.h>
#include <fmt/format.h>

#include "modules/tensor/cudnn/cuda/operation.h"

namespace framelane::cudnn {
namespace {

#define FL_CUDNN(name) reinterpret_cast<decltype(&cudnn##name)>(library_symbol(file, "cudnn" #name))

struct Library {
  std::string file = fmt::format("libcudnn.so.{}", CUDNN_MAJOR);
  decltype(&cudnnCreate) create = FL_CUDNN(Create);
  decltype(&cudnnDestroy) destroy = FL_CUDNN(Destroy);
  decltype(&cudnnGetErrorString) explain = FL_CUDNN(GetErrorString);
  decltype(&cudnnSetStream) set_stream = FL_CUDNN(SetStream);
  decltype(&cudnnCreateTensorDescriptor) create_tensor = FL_CUDNN(CreateTensorDescriptor);
  decltype(&cudnnDestroyTensorDescriptor) destroy_tensor = FL_CUDNN(DestroyTensorDescriptor);
  decltype(&cudnnSetTensor4dDescriptor) set_tensor = FL_CUDNN(SetTensor4dDescriptor);
  decltype(&cudnnCreateFilterDescriptor) create_filter = FL_CUDNN(CreateFilterDescriptor);
  decltype(&cudnnDestroyFilterDescriptor) destroy_filter = FL_CUDNN(DestroyFilterDescriptor);
  decltype(&cudnnSetFilter4dDescriptor) set_filter = FL_CUDNN(SetFilter4dDescriptor);
  decltype(&cudnnCreateConvolutionDescriptor) create_window = FL_CUDNN(CreateConvolutionDescriptor);
  decltype(&cudnnDestroyConvolutionDescriptor) destroy_window =
      FL_CUDNN(DestroyConvolutionDescriptor);
  decltype(&cudnnSetConvolution2dDescriptor) set_window = FL_CUDNN(SetConvolution2dDescriptor);
  decltype(&cudnnSetConvolutionMathType) set_math = FL_CUDNN(SetConvolutionMathType);
  decltype(&cudnnGetConvolutionForwardAlgorithm_v7) suggest =
      FL_CUDNN(GetConvolutionForwardAlgorithm_v7);
  decltype(&cudnnConvolutionForward) convolve = FL_CUDNN(ConvolutionForward);
};

const Library& library() {
  static const Library functions;
  return functions;
}

void check(cudnnStatus_t status, std::string_view action = "describe a convolution") {
  if (status == CUDNN_STATUS_SUCCESS) return;
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    cuda::check(cudaErrorMemoryAllocation, action);
  }
  throw FatalError("E542", fmt::format("cuDNN could not {}: {}", action, library().explain(status)),
                   "set engine=onnxruntime");
}

template <class Object>
std::shared_ptr<Object> make_object(cudnnStatus_t (*create)(Object**),
                                    cudnnStatus_t (*destroy)(Object*)) {
  Object* object = nullptr;
  check(create(&object), "start");
  return {object, destroy};
}

class Convolution {
 public:
  Convolution(cudnnHandle_t handle, const ConvolutionCall& call) : handle_(handle) {
    const Library& cudnn = library();
    const Taps& rows = call.rows.taps;
    const Taps& columns = call.columns.taps;
    check(cudnn.set_tensor(input_.get(), CUDNN_TENSOR_NHWC, CUDNN_DATA_HALF, call.pictures,
                           call.channels, call.rows.extent, call.columns.extent));
    check(cudnn.set_tensor(output_.get(), CUDNN_TENSOR_NHWC, CUDNN_DATA_HALF, call.pictures,
                           call.filters, call.height, call.width));
    check(cudnn.set_filter(filter_.get(), CUDNN_DATA_HALF, CUDNN_TENSOR_NHWC, call.filters,
                           call.channels, rows.count, columns.count));
    check(cudnn.set_window(window_.get(), call.rows.pad, call.columns.pad, rows.stride,
                           columns.stride, rows.dilation, columns.dilation, CUDNN_CROSS_CORRELATION,
                           CUDNN_DATA_FLOAT));
    check(cudnn.set_math(window_.get(), CUDNN_TENSOR_OP_MATH));
  }

  /// Takes the first of the library's suggestions that runs, which also loads its kernel.
  void choose(const Trial<ConvolutionCall>& trial) {
    constexpr int kMost = 2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT;
    std::vector<cudnnConvolutionFwdAlgoPerf_t> suggestions(kMost);
    int count = 0;
    check(library().suggest(handle_, input_.get(), filter_.get(), window_.get(), output_.get(),
                            kMost, &count, suggestions.data()));
    suggestions.resize(count);
    for (const cudnnConvolutionFwdAlgoPerf_t& suggestion : suggestions) {
      if (suggestion.status != CUDNN_STATUS_SUCCESS || suggestion.memory > Workspace::kBytes)
        continue;
      algorithm_ = suggestion.algo;
      if (run(trial.call, trial.workspace, trial.stream) == CUDNN_STATUS_SUCCESS) return;
    }
    algorithm_ = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
    check(run(trial.call, trial.workspace, trial.stream), "find a way to convolve");
  }

  cudnnStatus_t run(const ConvolutionCall& call, Workspace workspace, cudaStream_t stream) const {
    const float alpha = 1;
    const float beta = 0;
    check(library().set_stream(handle_, stream), "use a stream");
    return library().convolve(handle_, &alpha, input_.get(), call.input, filter_.get(),
                              call.weights, window_.get(), algorithm_, workspace.data,
                              Workspace::kBytes, &beta, output_.get(), call.output);
  }

 private:
  cudnnHandle_t handle_;
  std::shared_ptr<cudnnTensorStruct> input_ =
      make_object(library().create_tensor, library().destroy_tensor);
  std::shared_ptr<cudnnTensorStruct> output_ =
      make_object(library().create_tensor, library().destroy_tensor);
  std::shared_ptr<cudnnFilterStruct> filter_ =
      make_object(library().create_filter, library().destroy_filter);
  std::shared_ptr<cudnnConvolutionStruct> window_ =
      make_object(library().create_window, library().destroy_window);
  cudnnConvolutionFwdAlgo_t algorithm_{};
};

}  // namespace

Convolutions::Convolutions() : handle_(make_object(library().create, library().destroy)) {}

Operation Convolutions::make(const ConvolutionCall& call, Workspace workspace,
                             const Trial<ConvolutionCall>& trial) const {
  Convolution convolution(static_cast<cudnnHandle_t>(handle_.get()), call);
  convolution.choose(trial);
  return [=](const infer::BatchTable&, cudaStream_t stream) {
    check(convolution.run(call, workspace, stream), "convolve");
  };
}

}  // namespace framelane::cudnn
