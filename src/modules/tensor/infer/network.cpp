#include "modules/tensor/infer/network.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/number_text.h"
#include "core/text.h"
#include "framelane/derivation.h"
#include "modules/tensor/infer/ort/session.h"
#include "modules/tensor/onnx/operators.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::infer {
namespace {

using onnx::Model;
using onnx::Node;
using onnx::Port;
using onnx::Shape;

constexpr size_t kMostTensors = 1024;

TensorSpec spec_of(const Model& model, const Port& port, const char* role) {
  const std::optional<ElementType> element = element_of(port.type);
  if (!element) {
    const bool is_tensor = port.type != onnx::DataType::Undefined;
    throw Error("E529",
                fmt::format("the {} '{}' of the model '{}' is {}, which a frame cannot hold", role,
                            port.name, model.path, is_tensor ? to_string(port.type) : "no tensor"),
                "Export the model with tensors of floats, signed integers or bytes there.");
  }
  return {.name = port.name, .element = *element, .shape = port.shape.value_or(Shape{-1})};
}

TensorLayout guess_layout(const Shape& shape) {
  if (shape.size() != 4) return TensorLayout::Plain;
  const auto is_colour = [](int64_t extent) { return extent >= 1 && extent <= 4; };
  return is_colour(shape[3]) && !is_colour(shape[1]) ? TensorLayout::ChannelsLast
                                                     : TensorLayout::ChannelsFirst;
}

const Node* producer_of(const Model& model, const std::string& value) {
  const auto found = std::ranges::find_if(
      model.nodes, [&](const Node& node) { return std::ranges::count(node.outputs, value) > 0; });
  return found != model.nodes.end() && !found->inputs.empty() ? &*found : nullptr;
}

/// Traces a value of four axes back to an operator whose layout ONNX fixes, such as a convolution.
TensorLayout traced_layout(const Model& model, const std::string& output) {
  constexpr size_t kLongestTrace = 64;
  std::vector<std::pair<std::string, TensorLayout>> trace{{output, TensorLayout::ChannelsFirst}};
  for (size_t step = 0; step < std::min(trace.size(), kLongestTrace); ++step) {
    const Node* node = producer_of(model, trace[step].first);
    if (node == nullptr) continue;
    const TensorLayout layout = trace[step].second;
    const std::string& op = node->op;
    if (op.starts_with("Conv") || op.ends_with("Pool") ||
        onnx::is_among(op, "DepthToSpace InstanceNormalization QLinearConv SpaceToDepth")) {
      return layout;
    }
    if (layout == TensorLayout::ChannelsFirst && node->integers("perm") == Shape{0, 2, 3, 1}) {
      trace.emplace_back(node->inputs[0], TensorLayout::ChannelsLast);
    } else if (onnx::is_elementwise(op) || op == "Concat") {
      for (const std::string& input : node->inputs) trace.emplace_back(input, layout);
    } else if (onnx::is_among(
                   op, "BatchNormalization LogSoftmax Pad Resize Slice Softmax Split Upsample")) {
      trace.emplace_back(node->inputs[0], layout);
    }
  }
  return TensorLayout::Plain;
}

/// That of a QuantizeLinear or DequantizeLinear node, if it has one scale for the whole tensor.
std::optional<Quantisation> quantisation_of(const Model& model, const Node& node) {
  const auto number = [&](size_t input) -> std::optional<double> {
    if (!node.has_input(input)) return 0;
    const auto found = model.initialisers.find(node.inputs[input]);
    if (found == model.initialisers.end() || found->second.bytes.empty()) return std::nullopt;
    const std::vector<float> values = found->second.floats();
    return values.size() == 1 && std::isfinite(values[0]) ? std::optional(values[0]) : std::nullopt;
  };
  const auto step = number(1);
  const auto zero_point = number(2);
  if (!step || !zero_point || !std::isnormal(*step) || std::abs(*zero_point) > 0x1p31) return {};
  return Quantisation{1 / *step, static_cast<int64_t>(*zero_point)};
}

std::optional<Quantisation> output_quantisation(const Model& model, const std::string& name) {
  const Node* node = producer_of(model, name);
  if (node != nullptr && node->op == "Identity") node = producer_of(model, node->inputs[0]);
  if (node == nullptr || node->op != "QuantizeLinear") return std::nullopt;
  return quantisation_of(model, *node);
}

bool suits(const Port& port, const Shape& shape) {
  const auto allows = [](int64_t declared, int64_t given) {
    return declared < 0 || declared == given;
  };
  return !port.shape || std::ranges::equal(*port.shape, shape, allows);
}

bool selects_by_content(const Model& model) {
  return std::ranges::any_of(model.nodes, [](const Node& node) {
    return onnx::is_among(node.op, "Compress Loop NonMaxSuppression NonZero Unique");
  });
}

std::vector<Shape> shapes_for_zeros(const Network& network) {
  size_t largest = 1;
  for (const TensorSpec& input : network.inputs) {
    largest = std::max(largest, tensor::byte_size(input));
  }
  const std::vector<uint8_t> zeros(largest);
  const std::vector<const void*> inputs(network.inputs.size(), zeros.data());
  std::vector<Shape> shapes;
  const ort::Session session(network, {});
  for (const onnx::Constant& result : session.run(inputs.data())) shapes.push_back(result.shape);
  return shapes;
}

std::vector<Shape> output_shapes(const Network& network) {
  const Model& model = *network.model;
  const bool is_inferred = network.shapes.unknown_operator.empty();
  const bool may_vary = selects_by_content(model);
  std::vector<Shape> trial;
  std::vector<Shape> shapes;
  for (const Port& port : model.outputs) {
    if (is_inferred) {
      shapes.push_back(network.shapes.at(port.name).shape);
    } else if (port.shape && (may_vary || std::ranges::count(*port.shape, -1) == 0)) {
      shapes.push_back(*port.shape);
    } else {
      if (trial.empty()) trial = shapes_for_zeros(network);
      const Shape& seen = trial[shapes.size()];
      shapes.push_back(may_vary ? Shape(seen.size(), -1) : seen);
    }
  }
  return shapes;
}

}  // namespace

std::vector<TensorSpec> declared_inputs(const Model& model) {
  for (const auto& [ports, role] :
       {std::pair{&model.inputs, "input"}, {&model.outputs, "output"}}) {
    if (ports->empty() || ports->size() > kMostTensors) {
      throw Error("E529", fmt::format("the model '{}' has {} {}s, and must have from 1 to {}",
                                      model.path, ports->size(), role, kMostTensors));
    }
  }
  for (const Port& port : model.outputs) spec_of(model, port, "output");
  std::vector<TensorSpec> inputs;
  for (const Port& port : model.inputs) {
    TensorSpec& input = inputs.emplace_back(spec_of(model, port, "input"));
    if (input.shape.size() > 1 && input.shape[0] < 0) input.shape[0] = 1;
    if (input.shape.size() > 1 && input.shape[0] == 1) input.layout = guess_layout(input.shape);
    const auto reader = std::ranges::find_if(model.nodes, [&](const Node& node) {
      return node.op == "DequantizeLinear" && node.has_input(0) && node.inputs[0] == port.name;
    });
    if (reader != model.nodes.end()) input.quantisation = quantisation_of(model, *reader);
  }
  return inputs;
}

Network make_network(std::shared_ptr<const Model> model, const std::vector<Shape>& input_shapes) {
  Network network{.inputs = declared_inputs(*model)};
  if (input_shapes.size() != network.inputs.size()) {
    throw Error("E525",
                fmt::format("the model '{}' has {} inputs, but 'shapes' gives {}", model->path,
                            network.inputs.size(), input_shapes.size()),
                "Give a shape for each input, with commas between them.");
  }
  for (size_t position = 0; position < input_shapes.size(); ++position) {
    const Port& port = model->inputs[position];
    const Shape& shape = input_shapes[position];
    if (!suits(port, shape)) {
      throw Error("E525",
                  fmt::format("the input '{}' of the model '{}' is {}, but is given {}", port.name,
                              model->path, onnx::to_string(*port.shape), onnx::to_string(shape)),
                  "Give it that shape. For pictures, Preprocess does.");
    }
    network.inputs[position].shape = shape;
    if (shape.empty() || shape[0] != 1) network.inputs[position].layout = TensorLayout::Plain;
  }
  tensor::pack(network.inputs);
  network.shapes = infer_shapes(*model, input_shapes);
  network.model = std::move(model);
  return network;
}

std::vector<TensorSpec> find_outputs(const Network& network) {
  const Model& model = *network.model;
  std::vector<TensorSpec> outputs;
  for (const Shape& shape : output_shapes(network)) {
    TensorSpec& output =
        outputs.emplace_back(spec_of(model, model.outputs[outputs.size()], "output"));
    output.shape = shape;
    output.quantisation = output_quantisation(model, output.name);
    if (shape.size() == 4 && shape[0] == 1) output.layout = traced_layout(model, output.name);
  }
  if (!has_open_axes(outputs)) tensor::pack(outputs, kTensorAlignment);
  return outputs;
}

Network planned_network(const Properties& properties) {
  return make_network(onnx::load_model(properties.text("model")),
                      parse_shapes(properties.text("shapes")));
}

std::shared_ptr<const Network> planned_network(const StepSetup& setup) {
  Network network = make_network(std::static_pointer_cast<const Model>(setup.facts.state),
                                 parse_shapes(setup.properties.text("shapes")));
  network.outputs = setup.contract->outputs;
  return std::make_shared<Network>(std::move(network));
}

bool has_certain_outputs(const Network& network) {
  return network.shapes.unknown_operator.empty() &&
         std::ranges::all_of(network.model->outputs, [&](const Port& port) {
           return suits(port, network.shapes.at(port.name).shape);
         });
}

bool has_open_axes(std::span<const TensorSpec> specs) {
  return std::ranges::any_of(specs, [](const TensorSpec& spec) {
    return std::ranges::any_of(spec.shape, [](int64_t extent) { return extent < 0; });
  });
}

std::string format_shapes(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& shape : shapes) text += (text.empty() ? "" : ",") + onnx::to_string(shape);
  return text;
}

std::vector<Shape> parse_shapes(std::string_view text) {
  std::vector<Shape> shapes;
  for (const std::string_view listed : split_list(text)) {
    Shape& shape = shapes.emplace_back();
    if (listed == onnx::to_string(Shape{})) continue;
    for (const std::string_view digits : split_list(listed, "xX")) {
      const std::optional<int64_t> extent = to_non_negative<int64_t>(digits);
      if (!extent) {
        throw Error("E201", fmt::format("'shapes' has '{}', which is no shape", listed),
                    "Write it as 1x3x640x640, with commas between the shapes of several inputs.");
      }
      shape.push_back(*extent);
    }
  }
  return shapes;
}

}  // namespace framelane::infer
