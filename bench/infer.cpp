// A network alone, on tensors that stay on the device.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "framelane/tensor.h"
#include "landscape.h"
#include "process.h"
#include "replay.h"
#include "workloads.h"

namespace framelane::bench {
namespace {

namespace fs = std::filesystem;

constexpr int kSide = 512;
constexpr double kMostError = 0.02;

/// A painted picture as planes from -1 to 1.
Payload make_input() {
  const Picture picture = reduce(paint_landscape(1, 8), 2);
  Payload input =
      Payload::allocate(TensorFormat{ElementType::F32, {1, 3, kSide, kSide}}, host_pool());
  auto* element = reinterpret_cast<float*>(input.bytes().data());
  for (int channel = 0; channel < 3; ++channel) {
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) *element++ = picture.at(x, y)[channel] / 127.5F - 1;
    }
  }
  return input;
}

Frame run_onnx_runtime(const fs::path& model, const Payload& input, RunOptions options) {
  options.device = DeviceChoice::Cpu;
  const auto pin = [](const char* name) {
    return Pin{.name = name, .kinds = {FrameKind::Tensor}, .memory = PinMemory::Host};
  };
  const Replay replay{.payloads = {input},
                      .source = pin("output"),
                      .operations = fmt::format("Infer model=\"{}\" shapes=1x3x{}x{}",
                                                model.string(), kSide, kSide),
                      .sink = pin("input")};
  return replay.run(1, options).last.front();
}

/// The largest relative L2 error among the outputs in `file`. Not a number if any element is none.
double worst_error(const fs::path& file, const Frame& expected) {
  std::ifstream actual(file, std::ios::binary);
  double worst = 0;
  for (const TensorSpec& tensor : expected->find<TensorSet>()->tensors) {
    if (tensor.element != ElementType::F32) throw std::runtime_error("the outputs must be FP32");
    std::vector<float> values(packed_bytes(TensorFormat{tensor.element, tensor.shape}) /
                              sizeof(float));
    if (!actual.read(reinterpret_cast<char*>(values.data()), std::ssize(values) * 4)) return NAN;
    const auto* wanted =
        reinterpret_cast<const float*>(expected->payload.bytes().data() + tensor.offset);
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      error += std::pow(values[i] - wanted[i], 2);
      size += std::pow(wanted[i], 2);
    }
    if (std::isnan(error)) return NAN;
    worst = std::max(worst, std::sqrt(error / size));
  }
  return worst;
}

Result run_infer(const Options& options, int batch) {
  const fs::path model = find_model(options);
  if (model.empty()) {
    throw std::runtime_error(
        "infer needs --model: an ONNX file, or a folder with movenet_multipose_heads.onnx");
  }
  const ScratchFolder folder(uintmax_t{64} << 20);
  fs::create_symlink(fs::absolute(model), folder.path() / "model.onnx");
  const Payload input = make_input();
  std::ofstream(folder.path() / "input.bin", std::ios::binary)
      .write(reinterpret_cast<const char*>(input.bytes().data()), std::ssize(input.bytes()));
  const Frame expected = run_onnx_runtime(folder.path() / "model.onnx", input, options.run);

  const int replays = std::max(1, options.count_or(256) / batch);
  const auto measure = [&](Row row, CommandLine command) {
    command.emplace_back("model.onnx");
    for (const int number : {kSide, batch, replays, options.repeats}) {
      command.push_back(std::to_string(number));
    }
    return run_self_timed_peer(std::move(row), command, replays * batch, folder.path());
  };
  const Row ours = measure({"framelane"}, {fs::path(framelane_program()).concat("-infer-replays")});
  if (ours.seconds.empty()) throw std::runtime_error("the cuDNN engine: " + ours.note);
  const double error = worst_error(folder.path() / "ours.bin", expected);
  Result result{
      .workload = "infer",
      .title =
          fmt::format("{} at {}x{} in FP16, batch {}", model.stem().string(), kSide, kSide, batch),
      .hardware = describe_hardware(options.run),
      .unit = Unit::MicrosecondsPerFrame,
      .must = 1,
      .aim = 2,
      .rows = {ours},
      .figures = {{"one batch", median(ours.seconds) * batch * 1e6, "µs"}},
      .checks = {{fmt::format("each output is within {:.2f}% of ONNX Runtime's (at most {}%)",
                              error * 100, kMostError * 100),
                  error <= kMostError}}};
  if (!options.peers) return result;

  Row peer{"PyTorch as a CUDA graph", RowKind::Peer, {}, "not installed"};
  if (const auto python = python_with("onnx")) {
    peer = measure({peer.name, peer.kind}, {*python, peer_script("infer_torch.py")});
  }
  if (!peer.seconds.empty()) {
    peer.note =
        fmt::format("within {:.2f}%", worst_error(folder.path() / "peer.bin", expected) * 100);
  }
  result.rows.push_back(peer);
  return result;
}

}  // namespace

fs::path find_model(const Options& options) {
  const fs::path input = options.model.empty() ? options.input : options.model;
  const fs::path model = fs::is_directory(input) ? input / "movenet_multipose_heads.onnx" : input;
  return model.extension() == ".onnx" && fs::exists(model) ? model : fs::path();
}

Result run_infer_one_frame(const Options& options) { return run_infer(options, 1); }
Result run_infer_batch(const Options& options) { return run_infer(options, 16); }

}  // namespace framelane::bench
