// Matrix products by cuBLASLt. It counts by columns, so it sees each of our matrices transposed,
// and computes (output)' = weights * (input)'.
#include <cublasLt.h>
#include <fmt/format.h>

#include "modules/tensor/cudnn/cuda/operation.h"

namespace framelane::cudnn {
namespace {

#define FL_CUBLAS(name) \
  reinterpret_cast<decltype(&cublasLt##name)>(library_symbol(file, "cublasLt" #name))

struct Library {
  std::string file = fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR);
  decltype(&cublasLtCreate) create = FL_CUBLAS(Create);
  decltype(&cublasLtDestroy) destroy = FL_CUBLAS(Destroy);
  decltype(&cublasLtGetStatusString) explain = FL_CUBLAS(GetStatusString);
  decltype(&cublasLtMatmulDescInit_internal) start_product = FL_CUBLAS(MatmulDescInit_internal);
  decltype(&cublasLtMatmulDescSetAttribute) set_product = FL_CUBLAS(MatmulDescSetAttribute);
  decltype(&cublasLtMatrixLayoutInit_internal) start_layout = FL_CUBLAS(MatrixLayoutInit_internal);
  decltype(&cublasLtMatrixLayoutSetAttribute) set_layout = FL_CUBLAS(MatrixLayoutSetAttribute);
  decltype(&cublasLtMatmulPreferenceInit_internal) start_wishes =
      FL_CUBLAS(MatmulPreferenceInit_internal);
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_wish =
      FL_CUBLAS(MatmulPreferenceSetAttribute);
  decltype(&cublasLtMatmulAlgoGetHeuristic) suggest = FL_CUBLAS(MatmulAlgoGetHeuristic);
  decltype(&cublasLtMatmul) multiply = FL_CUBLAS(Matmul);
};

const Library& library() {
  static const Library functions;
  return functions;
}

void check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) cuda::check(cudaErrorMemoryAllocation, action);
  throw FatalError("E542",
                   fmt::format("cuBLAS could not {}: {}", action, library().explain(status)),
                   "set engine=onnxruntime");
}

template <class Setter, class Object, class Attribute, class Value>
void set(Setter setter, Object& object, Attribute attribute, const Value& value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers
  check(setter(&object, attribute, &value, sizeof value), "describe a product");
}

class Product {
 public:
  Product(cublasLtHandle_t handle, const ProductCall& call, Workspace workspace)
      : handle_(handle), call_(call), workspace_(workspace) {
    if (call_.addend.data == nullptr) call_.addend = call_.output;
    beta_ = call.addend.data != nullptr ? 1 : 0;
    check(library().start_product(&product_, sizeof product_, CUBLAS_COMPUTE_32F, CUDA_R_32F),
          "describe a product");
    const auto setter = library().set_product;
    set(setter, product_, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    set(setter, product_, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue());
    if (call.bias != nullptr) set(setter, product_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, call.bias);
    describe(weights_, call.depth, call.columns, call_.weights);
    describe(input_, call.depth, call.rows, call_.input);
    describe(addend_, call.columns, call.rows, call_.addend);
    describe(output_, call.columns, call.rows, call_.output);
  }

  /// Best first. None splits a sum among blocks, which would make results depend on the choice.
  std::vector<cublasLtMatmulHeuristicResult_t> suggestions(int most) {
    cublasLtMatmulPreferenceOpaque_t wishes{};
    check(library().start_wishes(&wishes, sizeof wishes), "describe a product");
    const auto setter = library().set_wish;
    set(setter, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{Workspace::kBytes});
    set(setter, wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
        uint32_t{CUBLASLT_REDUCTION_SCHEME_NONE});
    for (const auto matrix :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
      set(setter, wishes, matrix, uint32_t{sizeof(Halves)});
    }
    std::vector<cublasLtMatmulHeuristicResult_t> results(most);
    int count = 0;
    const cublasStatus_t status =
        library().suggest(handle_, &product_, &weights_, &input_, &addend_, &output_, &wishes, most,
                          results.data(), &count);
    results.resize(status == CUBLAS_STATUS_SUCCESS ? count : 0);
    return results;
  }

  /// With no algorithm, the library chooses.
  cublasStatus_t run(const std::optional<cublasLtMatmulAlgo_t>& algorithm, cudaStream_t stream) {
    const float alpha = 1;
    return library().multiply(handle_, &product_, &alpha, call_.weights.data, &weights_,
                              call_.input.data, &input_, &beta_, call_.addend.data, &addend_,
                              call_.output.data, &output_, algorithm ? &*algorithm : nullptr,
                              workspace_.data, Workspace::kBytes, stream);
  }

 private:
  cublasLtEpilogue_t epilogue() const {
    if (call_.bias == nullptr)
      return call_.relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT;
    return call_.relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS;
  }

  void describe(cublasLtMatrixLayoutOpaque_t& layout, int64_t length, int64_t runs,
                const Matrix& matrix) const {
    check(library().start_layout(&layout, sizeof layout, CUDA_R_16F, length, runs, matrix.pitch),
          "describe a matrix");
    if (call_.matrices == 1) return;
    set(library().set_layout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        static_cast<int32_t>(call_.matrices));
    set(library().set_layout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
        runs * matrix.pitch);
  }

  cublasLtHandle_t handle_;
  ProductCall call_;
  Workspace workspace_;
  float beta_ = 0;
  cublasLtMatmulDescOpaque_t product_{};
  cublasLtMatrixLayoutOpaque_t weights_{};
  cublasLtMatrixLayoutOpaque_t input_{};
  cublasLtMatrixLayoutOpaque_t addend_{};
  cublasLtMatrixLayoutOpaque_t output_{};
};

/// Runs what it chooses, which loads its kernel.
std::optional<cublasLtMatmulAlgo_t> choose(Product& product, cudaStream_t stream, int candidates) {
  std::optional<cublasLtMatmulAlgo_t> best;
  double least = kInfinity;
  for (const cublasLtMatmulHeuristicResult_t& suggestion : product.suggestions(candidates)) {
    if (product.run(suggestion.algo, stream) != CUBLAS_STATUS_SUCCESS) continue;
    if (candidates == 1) return suggestion.algo;
    const double seconds =
        time_in_graph(stream, 4, [&] { check(product.run(suggestion.algo, stream), "multiply"); });
    if (seconds < least) {
      least = seconds;
      best = suggestion.algo;
    }
  }
  if (!best) check(product.run(best, stream), "find a way to multiply");
  return best;
}

}  // namespace

Products::Products() {
  cublasLtHandle_t handle = nullptr;
  check(library().create(&handle), "start");
  handle_ = std::shared_ptr<cublasLtContext>(handle, library().destroy);
}

Operation Products::make(const ProductCall& call, Workspace workspace,
                         const Trial<ProductCall>& trial, int candidates) const {
  auto* handle = static_cast<cublasLtHandle_t>(handle_.get());
  Product tried(handle, trial.call, trial.workspace);
  return [product = std::make_shared<Product>(handle, call, workspace),
          algorithm = choose(tried, trial.stream, candidates)](const infer::BatchTable&,
                                                               cudaStream_t stream) {
    check(product->run(algorithm, stream), "multiply");
  };
}

}  // namespace framelane::cudnn
