#include <fmt/core.h>

#include <algorithm>

#include "framelane/diagnostic.h"
#include "modules/tensor/onnx/field_reader.h"

namespace framelane::onnx {
namespace {

using namespace wire;
using protozero::pbf_reader;

constexpr int kDeepestNesting = 32;

class Parser : FieldReader {
 public:
  explicit Parser(Model& model) : FieldReader(model), model_(model) {}

  void read_model() {
    bool has_graph = false;
    for (pbf_reader field(view_of(model_.file.bytes)); field.next();) {
      switch (field.tag()) {
        case model::kGraph:
          read_graph(part(field), model_, 0);
          has_graph = true;
          break;
        case model::kOpset:
          read_opset(part(field));
          break;
        case model::kMetadata:
          model_.metadata.insert(read_entry(part(field)));
          break;
        case model::kFunction:
          check_function(part(field));
          break;
        default:
          field.skip();
      }
    }
    require(has_graph, "it has no graph");
    require(has_opset_, "it names no opset");
  }

 private:
  void read_opset(pbf_reader field) {
    std::string domain;
    int64_t version = 0;
    while (field.next()) {
      switch (field.tag()) {
        case opset::kDomain:
          domain = text(field);
          break;
        case opset::kVersion:
          version = integer(field);
          break;
        default:
          field.skip();
      }
    }
    if (domain.empty() || domain == "ai.onnx") model_.opset = version;
    has_opset_ = true;
  }

  // Sparse tensors, subgraphs and functions are for ONNX Runtime alone. They are read so that their
  // external data is checked too.

  std::string check_sparse(pbf_reader field) {
    std::string name;
    while (field.next()) {
      switch (field.tag()) {
        case sparse::kValues:
          name = read_tensor(part(field)).first;
          break;
        case sparse::kIndices:
          read_tensor(part(field));
          break;
        default:
          field.skip();
      }
    }
    return name;
  }

  void check_function(pbf_reader field) {
    while (field.next()) {
      switch (field.tag()) {
        case function::kNode:
          read_node(view(field), 1);
          break;
        case function::kAttribute:
          read_attribute(part(field), 1);
          break;
        default:
          field.skip();
      }
    }
  }

  std::pair<std::string, Attribute> read_attribute(pbf_reader field, int depth) {
    constexpr int64_t kFloatType = 1;
    constexpr int64_t kIntegerType = 2;
    std::string name;
    Attribute read;
    int64_t type = 0;
    while (field.next()) {
      switch (field.tag()) {
        case attribute::kName:
          name = text(field);
          break;
        case attribute::kType:
          type = integer(field);
          break;
        case attribute::kText:
          read.text = text(field);
          break;
        case attribute::kFloat:
        case attribute::kFloats:
          append(field, read.floats);
          break;
        case attribute::kInteger:
        case attribute::kIntegers:
          append(field, read.integers);
          break;
        case attribute::kTensor:
        case attribute::kTensors:
          read.tensor = read_tensor(part(field)).second;
          break;
        case attribute::kSparse:
        case attribute::kSparses:
          check_sparse(part(field));
          break;
        case attribute::kGraph:
        case attribute::kGraphs: {
          Model subgraph;
          read_graph(part(field), subgraph, depth + 1);
          break;
        }
        default:
          field.skip();
      }
    }
    // Some writers leave a zero out.
    if (type == kFloatType) read.floats.resize(1);
    if (type == kIntegerType) read.integers.resize(1);
    return {name, std::move(read)};
  }

  Node read_node(protozero::data_view encoded, int depth) {
    Node read{.encoded = bytes_of(encoded)};
    for (pbf_reader field(encoded); field.next();) {
      switch (field.tag()) {
        case node::kName:
          read.name = text(field);
          break;
        case node::kOp:
          read.op = text(field);
          break;
        case node::kDomain:
          read.domain = text(field);
          break;
        case node::kInput:
          read.inputs.push_back(text(field));
          break;
        case node::kOutput:
          read.outputs.push_back(text(field));
          break;
        case node::kAttribute:
          read.attributes.insert(read_attribute(part(field), depth));
          break;
        default:
          field.skip();
      }
    }
    if (read.domain == "ai.onnx") read.domain.clear();
    return read;
  }

  Shape read_shape(pbf_reader field) {
    Shape shape;
    while (field.next(port::kAxis)) {
      pbf_reader axis = part(field);
      const int64_t extent = axis.next(port::kExtent) ? integer(axis) : -1;
      shape.push_back(std::max<int64_t>(extent, -1));
    }
    check_rank(shape);
    return shape;
  }

  Port read_port(const pbf_reader& message) {
    Port read;
    if (pbf_reader field = message; field.next(port::kName)) read.name = text(field);
    pbf_reader field = message;
    for (const uint32_t tag : {port::kType, port::kTensor}) {
      if (!field.next(tag)) return read;
      field = part(field);
    }
    while (field.next()) {
      switch (field.tag()) {
        case port::kElement:
          read.type = static_cast<DataType>(integer(field));
          break;
        case port::kShape:
          read.shape = read_shape(part(field));
          break;
        default:
          field.skip();
      }
    }
    return read;
  }

  static std::optional<Constant> result_of_constant(const Node& node) {
    if (node.op != "Constant" || !node.domain.empty() || node.outputs.size() != 1 ||
        node.attributes.size() != 1) {
      return std::nullopt;
    }
    const auto& [name, value] = *node.attributes.begin();
    const int64_t count = std::ssize(value.integers) + std::ssize(value.floats);
    const Shape shape = name.ends_with('s') ? Shape{count} : Shape{};
    if (name.starts_with("value_int")) return Constant::of_integers(shape, value.integers);
    if (name.starts_with("value_float")) return Constant::of_floats(shape, value.floats);
    return value.tensor;
  }

  static void add_node(Node node, Model& graph) {
    if (auto constant = result_of_constant(node)) {
      graph.initialisers[node.outputs[0]] = *std::move(constant);
    } else {
      graph.nodes.push_back(std::move(node));
    }
  }

  void read_graph(pbf_reader field, Model& read, int depth) {
    require_small(depth <= kDeepestNesting, "subgraphs nested more than 32 deep");
    while (field.next()) {
      switch (field.tag()) {
        case graph::kNode:
          add_node(read_node(view(field), depth), read);
          break;
        case graph::kInitialiser:
          read.initialisers.insert(read_tensor(part(field)));
          break;
        case graph::kSparse:
          read.initialisers[check_sparse(part(field))] = {};
          break;
        case graph::kInput:
          read.inputs.push_back(read_port(part(field)));
          break;
        case graph::kOutput:
          read.outputs.push_back(read_port(part(field)));
          break;
        default:
          field.skip();
      }
    }
    std::erase_if(read.inputs,
                  [&](const Port& input) { return read.initialisers.contains(input.name); });
  }

  Model& model_;
  bool has_opset_ = false;
};

Error not_a_model(const Model& model, std::string why) {
  const auto view = view_of(model.file.bytes);
  const std::string_view start(view.data(), view.size());
  std::string fix = "Download or export it again.";
  if (start.empty()) {
    why = "it is empty";
  } else if (start.starts_with("version https:")) {
    why = "it is a Git LFS pointer to one";
    fix = "Fetch the file itself, with 'git lfs pull'.";
  } else if (start.starts_with("PK\3\4")) {
    why = "it is a ZIP archive, as PyTorch's .pt files are";
    fix = "Export the model to ONNX.";
  } else if (const size_t at = start.find_first_not_of("\r\n "); at < 16 && start[at] == '<') {
    why = "it is a web page";
    fix = "Download the raw file.";
  }
  return {"E521", fmt::format("'{}' is no ONNX model: {}", model.path, why), fix};
}

}  // namespace

void parse(Model& model) {
  try {
    Parser(model).read_model();
  } catch (const protozero::end_of_buffer_exception&) {
    throw not_a_model(model, "it is cut short, or of another format");
  } catch (const protozero::exception&) {
    throw not_a_model(model, "it is damaged, or of another format");
  } catch (const std::logic_error& problem) {
    throw not_a_model(model, problem.what());
  } catch (const Error& error) {
    if (error.diagnostic().code != "E524") throw;
    throw not_a_model(model, error.what());
  }
}

}  // namespace framelane::onnx
