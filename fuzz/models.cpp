// Networks, and the files that go with them.

#include <algorithm>
#include <filesystem>

#include "fuzz/check.h"
#include "fuzz/onnx_text.h"
#include "modules/audio/speech/model_file.h"
#include "modules/cudnn/host_run.h"
#include "modules/tensor/infer/network.h"
#include "modules/tensor/onnx/files.h"
#include "modules/tensor/onnx/rebatch.h"
#include "modules/tensor/parts/specs.h"
#include "modules/tensor/read/npy_header.h"
#include "modules/vision/decode/labels.h"

namespace framelane::fuzz {
namespace {

/// A file named `weights` lies beside it.
onnx::Model model_of(std::string_view file) {
  static const std::string kWeights = temporary_file("weights", std::string(64, '\1'));
  onnx::Model model{.path = temporary_path("model.onnx"), .file = {.bytes = as_bytes(file)}};
  onnx::parse(model);
  return model;
}

/// Open axes are 8 long.
std::vector<onnx::Shape> input_shapes(const onnx::Model& model) {
  std::vector<onnx::Shape> shapes;
  for (const onnx::Port& input : model.inputs) {
    std::ranges::replace(shapes.emplace_back(input.shape.value_or(onnx::Shape{})), -1, 8);
  }
  return shapes;
}

void check_rebatching(const onnx::Model& model, const onnx::Shapes& single) {
  constexpr int64_t kFrames = 8;
  const std::optional<std::string> file = rebatch(model, single);
  if (!file) return;
  const onnx::Model stacked =
      surely("a rebatched model can be read", [&] { return model_of(*file); });
  onnx::Shapes shapes;
  // It may be over the limit on a tensor's size now.
  if (!succeeds([&] { shapes = infer_shapes(stacked, input_shapes(stacked)); })) return;
  require(shapes.unknown_operator.empty(), "its shapes are known");
  for (const onnx::Port& output : model.outputs) {
    onnx::Shape expected = single.at(output.name).shape;
    expected.at(0) = kFrames;
    require(shapes.at(output.name).shape == expected, "its outputs are one frame's, stacked");
  }
}

bool check_onnx(std::string_view file) {
  const onnx::Model model = model_of(file);
  succeeds([&] { infer::declared_inputs(model); });
  const onnx::Shapes shapes = infer_shapes(model, input_shapes(model));
  for (const auto& [name, value] : shapes.values) {
    const size_t count =
        surely("a shape is possible", [&] { return onnx::element_count(value.shape); });
    require(!value.constant ||
                (value.constant->type == value.type && value.constant->shape == value.shape &&
                 value.constant->bytes.size() == count * size_of(value.type)),
            "a constant has its value's type, shape and size");
  }
  check_rebatching(model, shapes);
  return true;
}

bool check_onnx_graph(std::string_view text) { return check_onnx(onnx_file_of(text)); }

void check_view(const cudnn::Program& program, const cudnn::View& view) {
  int64_t first = view.offset;
  int64_t last = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    require(view.shape[axis] > 0, "a view has elements");
    (view.strides[axis] < 0 ? first : last) += (view.shape[axis] - 1) * view.strides[axis];
  }
  require(first >= 0 && last < program.storage(view).elements, "a view lies within its buffer");
}

/// Whether the host can run it in a moment.
bool is_small(const cudnn::Program& program) {
  constexpr int64_t kMostElements = 4096;
  constexpr int kMostTaps = 16;
  return std::ranges::all_of(program.buffers,
                             [](const auto& buffer) { return buffer.elements <= kMostElements; }) &&
         std::ranges::all_of(program.launches, [](const cudnn::Launch& launch) {
           return std::max(launch.rows.taps.count, launch.columns.taps.count) <= kMostTaps;
         });
}

/// Every frame has the same input.
std::vector<uint8_t> last_output_of_batch(const cudnn::Program& program, int frames) {
  constexpr int64_t kEnoughThreads = 20;
  cudnn::HostRun host(program, frames, frames);
  const size_t input_bytes = host.inputs().size() / frames;
  // In either width of float, these bytes make numbers between 0 and 2.
  for (size_t at = 0; at < host.inputs().size(); ++at) {
    host.inputs()[at] = 0x38 + at % input_bytes * 5 % 7;
  }
  for (const cudnn::Launch& launch : program.launches) host.run(launch, kEnoughThreads);
  const auto output = host.outputs().last(host.outputs().size() / frames);
  return {output.begin(), output.end()};
}

/// The graph as the cuDNN engine's launches, which run on the host.
bool check_onnx_launches(std::string_view text) {
  const std::string file = onnx_file_of(text);
  const auto model = std::make_shared<const onnx::Model>(model_of(file));
  infer::Network network = infer::make_network(model, input_shapes(*model));
  if (!network.shapes.unknown_operator.empty()) return false;
  network.outputs = infer::find_outputs(network);
  if (!infer::lacked_by_cudnn(network).empty()) return false;

  const cudnn::Program program = cudnn::make_program(network);
  for (const cudnn::Launch& launch : program.launches) {
    check_view(program, launch.output);
    for (const cudnn::View* source : launch.sources()) check_view(program, *source);
  }
  require(
      !is_small(program) || last_output_of_batch(program, 1) == last_output_of_batch(program, 2),
      "a frame's result is the same in a batch");
  return true;
}

bool check_tensor_shapes(std::string_view text) {
  const std::vector<onnx::Shape> shapes = infer::parse_shapes(text);
  require(surely("printed shapes can be read",
                 [&] { return infer::parse_shapes(infer::format_shapes(shapes)); }) == shapes,
          "they are the same");
  return true;
}

bool check_npy(std::string_view start) {
  const std::optional<TensorSpec> array = tensor::parse_npy_header(start);
  if (!array) return false;
  require(array->offset <= start.size(), "the data follows the header");
  require(tensor::parse_npy_header(std::string(start.substr(0, array->offset)) + "data") == array,
          "the data says nothing");
  require(tensor::byte_size(*array) <= tensor::kMostBytes, "a size is within the limit");
  return true;
}

/// The input leaves out the filters and the tokens, which are zeros and take 260 kB.
bool check_whisper(std::string_view input) {
  constexpr size_t kFiltersAt = 56;
  constexpr size_t kTokensAt = 60;
  if (input.size() < kTokensAt) return false;
  std::string file(input);
  file.insert(kTokensAt, size_t{50'256} * 4, '\0').insert(kFiltersAt, size_t{80} * 201 * 4, '\0');
  const std::string path = temporary_file("whisper.bin", file);
  audio::check_model_file(path);
  std::filesystem::resize_file(path, input.size() % 2 == 0 ? file.size() - 1 : file.size() + 1);
  require(!succeeds([&] { audio::check_model_file(path); }), "a model has exactly one size");
  return true;
}

/// A list of classes, and then a file or a model's metadata.
bool check_labels(std::string_view text) {
  namespace decode = vision::decode;
  const std::string_view wanted = take_field(text);
  decode::Labels labels = decode::labels_in_metadata(text);
  if (labels.empty()) labels = decode::labels_in_file(temporary_file("labels.txt", text));
  for (const std::string& label : labels) require(!contains(label, "\n"), "a label is one line");
  for (const int number : decode::classes_named(wanted, labels, std::ssize(labels))) {
    require(number >= 0 && number < std::ssize(labels), "a class is one of the model's");
  }
  return true;
}

const CheckTable kModelChecks{{"onnx", check_onnx},
                              {"onnx-graph", check_onnx_graph},
                              {"onnx-launches", check_onnx_launches},
                              {"tensor-shapes", check_tensor_shapes},
                              {"npy", check_npy},
                              {"whisper", check_whisper},
                              {"labels", check_labels}};

}  // namespace
}  // namespace framelane::fuzz
