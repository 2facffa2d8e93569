#include "modules/tensor/infer/ort/session.h"

#include <fmt/core.h>

#include "framelane/log.h"

namespace framelane::ort {
namespace {

using Settings = std::map<std::string, std::string>;

const Env* environment() {
  // Errors come back as statuses, so its log would only repeat them.
  constexpr int kFatalOnly = 4;
  // Never released, as its providers' libraries may be gone before static destructors run.
  static const Env* const shared = [] {
    Env* created = nullptr;
    kCreateEnv(kFatalOnly, "framelane", &created);
    kDisableTelemetryEvents(created);
    return created;
  }();
  return shared;
}

template <class Provider>
void append_provider(SessionOptions* session, const Settings& settings, void* stream) {
  const auto options = create<typename Provider::Owned>(Provider::kCreateOptions);
  std::vector<const char*> keys, values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  Provider::kUpdateOptions(options.get(), keys.data(), values.data(), keys.size());
  Provider::kSetPointer(options.get(), "user_compute_stream", stream);
  Provider::kAppend(session, options.get());
}

std::string tensorrt_profile(const infer::Network& network, int count) {
  std::string text;
  for (TensorSpec input : network.inputs) {
    input.shape[0] = count;
    text +=
        fmt::format("{}{}:{}", text.empty() ? "" : ",", input.name, onnx::to_string(input.shape));
  }
  return text;
}

/// The CUDA provider takes the nodes that TensorRT leaves.
void append_gpu_providers(SessionOptions* options, const infer::Network& network,
                          const SessionSetup& setup) {
  if (library().has_tensorrt) {
    Settings settings{{"trt_fp16_enable", "1"}};
    // Without a profile, TensorRT builds its engine anew for each larger batch.
    if (!setup.stacked_model.empty()) {
      settings["trt_profile_min_shapes"] = tensorrt_profile(network, 1);
      settings["trt_profile_opt_shapes"] = tensorrt_profile(network, setup.max_batch);
      settings["trt_profile_max_shapes"] = tensorrt_profile(network, setup.max_batch);
    }
    try {
      append_provider<TensorRtProvider>(options, settings, setup.stream);
    } catch (const Error& error) {
      log(Severity::Warning, fmt::format("TensorRT is not used: {}", error.what()));
    }
  }
  append_provider<CudaProvider>(options, {{"cudnn_conv_algo_search", "HEURISTIC"}}, setup.stream);
}

OwnedSession open_session(const infer::Network& network, const SessionSetup& setup) {
  const Env* env = environment();
  const auto options = create<OwnedSessionOptions>(kCreateSessionOptions);
  kSetIntraOpNumThreads(options.get(), setup.threads);
  // Between runs, its threads would spin on cores that the other steps need.
  kAddSessionConfigEntry(options.get(), "session.force_spinning_stop", "1");
  if (setup.stream != nullptr) append_gpu_providers(options.get(), network, setup);
  const std::string_view file = setup.stacked_model;
  try {
    return file.empty() ? create<OwnedSession>(kCreateSession, env, network.model->path.c_str(),
                                               options.get())
                        : create<OwnedSession>(kCreateSessionFromArray, env, file.data(),
                                               file.size(), options.get());
  } catch (const Error& error) {
    throw Error("E527",
                fmt::format("the model '{}' does not load. {}", network.model->path, error.what()),
                fmt::format("Export it for ONNX Runtime {}, or set FRAMELANE_ONNXRUNTIME to a "
                            "release that runs it.",
                            library().version));
  }
}

OwnedMemoryInfo describe_memory(bool on_device) {
  constexpr int kDeviceAllocator = 0;
  constexpr int kFirstDevice = 0;
  constexpr int kDefaultMemory = 0;
  return create<OwnedMemoryInfo>(kCreateMemoryInfo, on_device ? "Cuda" : "Cpu", kDeviceAllocator,
                                 kFirstDevice, kDefaultMemory);
}

onnx::Constant content_of(OwnedValue value) {
  const auto info = create<OwnedShapeInfo>(kGetTensorTypeAndShape, value.get());
  int type = 0;
  size_t rank = 0;
  void* data = nullptr;
  kGetTensorElementType(info.get(), &type);
  kGetDimensionsCount(info.get(), &rank);
  onnx::Constant content{static_cast<onnx::DataType>(type), onnx::Shape(rank)};
  kGetDimensions(info.get(), content.shape.data(), rank);
  kGetTensorMutableData(value.get(), &data);
  content.bytes = {static_cast<const uint8_t*>(data),
                   onnx::element_count(content.shape) * size_of(content.type)};
  content.owner = std::move(value);
  return content;
}

std::vector<const char*> names_of(const std::vector<onnx::Port>& ports) {
  std::vector<const char*> names;
  names.reserve(ports.size());
  for (const onnx::Port& port : ports) names.push_back(port.name.c_str());
  return names;
}

std::vector<Value*> pointers_of(const std::vector<OwnedValue>& values) {
  std::vector<Value*> pointers;
  pointers.reserve(values.size());
  for (const OwnedValue& value : values) pointers.push_back(value.get());
  return pointers;
}

}  // namespace

Session::Session(const infer::Network& network, const SessionSetup& setup)
    : network_(network),
      session_(open_session(network, setup)),
      memory_(describe_memory(setup.stream != nullptr)),
      run_options_(create<OwnedRunOptions>(kCreateRunOptions)) {
  if (setup.stream != nullptr) {
    kAddRunConfigEntry(run_options_.get(), "disable_synchronize_execution_providers", "1");
  }
}

void Session::run(int count, const void* const* inputs, void* const* outputs) const {
  std::vector<OwnedValue> results = wrap(network_.model->outputs, network_.outputs, count, outputs);
  run(wrap(network_.model->inputs, network_.inputs, count, inputs), results);
}

std::vector<onnx::Constant> Session::run(const void* const* inputs) const {
  std::vector<OwnedValue> results(network_.model->outputs.size());
  run(wrap(network_.model->inputs, network_.inputs, 1, inputs), results);
  std::vector<onnx::Constant> contents;
  contents.reserve(results.size());
  for (OwnedValue& result : results) contents.push_back(content_of(std::move(result)));
  return contents;
}

std::vector<OwnedValue> Session::wrap(std::span<const onnx::Port> ports,
                                      std::span<const TensorSpec> specs, int count,
                                      const void* const* addresses) const {
  std::vector<OwnedValue> values;
  for (size_t position = 0; position < ports.size(); ++position) {
    const onnx::DataType type = ports[position].type;
    onnx::Shape shape = specs[position].shape;
    if (count > 1) shape[0] = count;
    values.push_back(create<OwnedValue>(kCreateTensorWithDataAsOrtValue, memory_.get(),
                                        const_cast<void*>(addresses[position]),
                                        onnx::element_count(shape) * size_of(type), shape.data(),
                                        shape.size(), static_cast<int>(type)));
  }
  return values;
}

void Session::run(const std::vector<OwnedValue>& inputs, std::vector<OwnedValue>& outputs) const {
  std::vector<Value*> results = pointers_of(outputs);
  kRun(session_.get(), run_options_.get(), names_of(network_.model->inputs).data(),
       pointers_of(inputs).data(), inputs.size(), names_of(network_.model->outputs).data(),
       results.size(), results.data());
  for (size_t position = 0; position < results.size(); ++position) {
    if (!outputs[position]) outputs[position].reset(results[position]);
  }
}

}  // namespace framelane::ort
