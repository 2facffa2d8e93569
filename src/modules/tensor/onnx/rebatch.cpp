#include "modules/tensor/onnx/rebatch.h"

#include <protozero/pbf_writer.hpp>

#include <algorithm>
#include <set>

#include "modules/tensor/onnx/operators.h"
#include "modules/tensor/onnx/wire.h"

namespace framelane::onnx {
namespace {

using namespace wire;
using protozero::pbf_reader;
using protozero::pbf_writer;

constexpr size_t kMostWeightBytes = size_t{1} << 30;
/// The first in which an initialiser need not be an input too.
constexpr int64_t kOldestFileVersion = 4;

bool starts_with_one(const Shape& shape) { return !shape.empty() && shape[0] == 1; }

void write_port(pbf_writer port, const std::string& name, const ValueInfo& value) {
  port.add_string(port::kName, name);
  pbf_writer type(port, port::kType);
  pbf_writer tensor(type, port::kTensor);
  tensor.add_int32(port::kElement, static_cast<int32_t>(value.type));
  pbf_writer shape(tensor, port::kShape);
  pbf_writer(shape, port::kAxis).add_string(port::kSymbol, "frames");
  for (const int64_t extent : std::span(value.shape).subspan(1)) {
    pbf_writer(shape, port::kAxis).add_int64(port::kExtent, extent);
  }
}

void write_tensor(pbf_writer tensor, const std::string& name, const Constant& constant) {
  for (const int64_t extent : constant.shape) tensor.add_int64(tensor::kShape, extent);
  tensor.add_int32(tensor::kType, static_cast<int32_t>(constant.type));
  tensor.add_string(tensor::kName, name);
  tensor.add_bytes(tensor::kRaw, view_of(constant.bytes));
}

void write_node(pbf_writer written, const Node& node) {
  for (const std::string& input : node.inputs) written.add_string(node::kInput, input);
  for (pbf_reader field(view_of(node.encoded)); field.next();) {
    const uint32_t tag = field.tag();
    if (tag >= node::kOutput && tag <= node::kAttribute) {
      written.add_bytes(tag, field.get_view());
    } else {
      field.skip();
    }
  }
}

/// Follows the frames through the graph. What was folded for one frame is right for each frame, so
/// it is kept as a constant.
class Rebatcher {
 public:
  Rebatcher(const Model& model, const Shapes& shapes) : model_(model), shapes_(shapes) {}

  bool follow_frames() {
    for (const Port& input : model_.inputs) {
      if (!add_stacked(input.name)) return false;
    }
    if (!std::ranges::all_of(model_.nodes, [&](const Node& node) { return add(node); })) {
      return false;
    }
    size_t bytes = 0;
    for (const auto& [name, constant] : constants_) bytes += constant.bytes.size();
    return bytes <= kMostWeightBytes && std::ranges::all_of(model_.outputs, [&](const Port& port) {
             return stacked_.contains(port.name);
           });
  }

  std::string write() const {
    std::string file;
    pbf_writer written(file);
    for (pbf_reader field(view_of(model_.file.bytes)); field.next();) {
      if (field.tag() == model::kOpset) {
        written.add_message(model::kOpset, field.get_view());
      } else if (field.tag() == model::kVersion &&
                 field.wire_type() == protozero::pbf_wire_type::varint) {
        written.add_int64(model::kVersion, std::max(field.get_int64(), kOldestFileVersion));
      } else {
        field.skip();
      }
    }
    write_graph({written, model::kGraph});
    return file;
  }

 private:
  void write_graph(pbf_writer graph) const {
    graph.add_string(graph::kName, "stacked");
    for (const Node& node : nodes_) write_node({graph, graph::kNode}, node);
    for (const auto& [name, constant] : constants_) {
      write_tensor({graph, graph::kInitialiser}, name, constant);
    }
    for (const Port& port : model_.inputs) {
      write_port({graph, graph::kInput}, port.name, shapes_.at(port.name));
    }
    for (const Port& port : model_.outputs) {
      write_port({graph, graph::kOutput}, port.name, shapes_.at(port.name));
    }
  }

  bool add_stacked(const std::string& name) {
    const Shape& shape = shapes_.at(name).shape;
    stacked_.insert(name);
    return starts_with_one(shape) && element_count(shape) > 0;
  }

  std::string add_constant(Constant constant) {
    std::string name = "stacked" + std::to_string(constants_.size());
    while (shapes_.values.contains(name)) name += '_';
    constants_[name] = std::move(constant);
    return name;
  }

  bool add(Node node) {
    if (node.outputs.empty() || node.outputs[0].empty()) return false;
    if (shapes_.at(node.outputs[0]).constant) return true;
    const auto is_stacked = [&](const std::string& name) { return stacked_.contains(name); };
    if (std::ranges::any_of(node.inputs, is_stacked)) {
      for (const std::string& output : node.outputs) {
        if (!output.empty() && !add_stacked(output)) return false;
      }
      if (!keeps_frames_apart({node, shapes_}) || !open_first_axis(node)) return false;
    }
    for (const std::string& input : node.inputs) {
      const auto found = shapes_.values.find(input);
      if (found == shapes_.values.end()) continue;
      if (found->second.constant) {
        constants_[input] = *found->second.constant;
      } else if (model_.initialisers.contains(input)) {
        return false;
      }
    }
    nodes_.push_back(std::move(node));
    return true;
  }

  /// Given that each result of one frame starts with an axis of 1.
  bool keeps_frames_apart(const Operation& op) const {
    const std::string& name = op.node.op;
    const size_t rank = shapes_.at(op.node.outputs[0]).shape.size();
    const auto is_stacked = [&](const std::string& input) { return stacked_.contains(input); };
    const auto lines_up = [&](const std::string& input) {
      return !is_stacked(input) || shapes_.at(input).shape.size() == rank;
    };
    const auto& inputs = op.node.inputs;
    const bool only_first = std::none_of(inputs.begin() + 1, inputs.end(), is_stacked);
    if (name.ends_with("Linear")) {
      return only_first && op.node.has_input(1) &&
             (element_count(op.shape(1)) == 1 || op.axis(1) != 0);
    }
    if (is_among(name, "Clip Dropout")) return only_first;
    if (is_elementwise(name)) {
      return std::ranges::all_of(inputs, lines_up) && (name != "PRelu" || is_stacked(inputs[0]));
    }
    if (name == "Concat") return std::ranges::all_of(inputs, is_stacked) && op.axis(0) != 0;
    if (name == "MatMul") {
      return std::ranges::all_of(inputs, lines_up) && op.shape(0).size() >= 2 &&
             op.shape(1).size() >= 2 && (only_first || rank >= 3);
    }
    return only_first && keeps_frames_of_first_apart(op, rank);
  }

  bool keeps_frames_of_first_apart(const Operation& op, size_t rank) const {
    const Node& node = op.node;
    const std::string& name = node.op;
    if (is_among(name,
                 "Conv ConvTranspose MaxPool AveragePool GlobalAveragePool GlobalMaxPool "
                 "InstanceNormalization LRN DepthToSpace SpaceToDepth Reshape Resize "
                 "Upsample")) {
      return true;
    }
    if (name == "BatchNormalization") return node.integer("training_mode", 0) == 0;
    if (name == "Gemm") return node.integer("transA", 0) == 0;
    if (name == "Transpose") return permutation_of(node, rank)[0] == 0;
    if (name == "Pad") return pads_of(node, shapes_)[0] == 0;
    if (name == "Flatten") return node.integer("axis", 1) > 0;
    if (is_among(name, "Split Gather ArgMax ArgMin")) return op.axis(0) != 0;
    if (is_among(name, "Softmax LogSoftmax LayerNormalization LpNormalization")) {
      return op.axis(-1) != 0;
    }
    if (is_reduction(name) || is_among(name, "Slice Squeeze Unsqueeze")) {
      const Shape axes = named_axes(node, shapes_);
      const size_t of = name == "Unsqueeze" ? rank : op.shape(0).size();
      return !axes.empty() &&
             std::ranges::none_of(axes, [&](int64_t axis) { return axis_of(axis, of) == 0; });
    }
    return false;
  }

  /// Replaces an input that states the number of frames, and says whether that could be done.
  bool open_first_axis(Node& node) {
    Shape shape = shapes_.at(node.outputs[0]).shape;
    if (node.op == "Reshape") {
      shape[0] = -1;
      node.inputs[1] = add_constant(Constant::of_integers({std::ssize(shape)}, shape));
      return true;
    }
    if (node.op != "Resize" && node.op != "Upsample") return true;
    if (!node.has_input(3) || shapes_.at(node.inputs[3]).constant->bytes.empty()) {
      const size_t scales = std::min<size_t>(node.inputs.size() - 1, 2);
      return scales > 0 && shapes_.at(node.inputs[scales]).constant->floats()[0] == 1;
    }
    const Shape& input = shapes_.at(node.inputs[0]).shape;
    std::vector<float> scales;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t scale = shape[axis] / input[axis];
      if (scale * input[axis] != shape[axis]) return false;
      scales.push_back(static_cast<float>(scale));
    }
    node.inputs.resize(3);
    node.inputs[2] = add_constant(Constant::of_floats({std::ssize(scales)}, scales));
    return true;
  }

  const Model& model_;
  const Shapes& shapes_;
  std::set<std::string> stacked_;  ///< The values that have the frames along their first axis.
  std::vector<Node> nodes_;
  std::map<std::string, Constant> constants_;
};

}  // namespace

std::optional<std::string> rebatch(const Model& model, const Shapes& shapes) {
  if (!shapes.unknown_operator.empty()) return std::nullopt;
  Rebatcher rebatcher(model, shapes);
  if (!rebatcher.follow_frames()) return std::nullopt;
  return rebatcher.write();
}

}  // namespace framelane::onnx
