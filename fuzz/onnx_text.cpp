#include "fuzz/onnx_text.h"

#include <protozero/pbf_writer.hpp>

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "fuzz/check.h"
#include "modules/tensor/onnx/model.h"
#include "modules/tensor/onnx/wire.h"

namespace framelane::fuzz {
namespace {

namespace wire = onnx::wire;
using protozero::pbf_writer;

/// What is no number counts as zero.
template <class Number>
std::vector<Number> numbers_in(std::string_view list) {
  std::vector<Number> numbers;
  for (const std::string_view item : split_list(list)) {
    std::from_chars(item.begin(), item.end(), numbers.emplace_back());
  }
  return numbers;
}

int32_t take_type(std::string_view& line) {
  const std::vector<int32_t> numbers = numbers_in<int32_t>(take_field(line, " "));
  return numbers.empty() ? 0 : numbers[0];
}

void write_port(pbf_writer port, std::string_view line) {
  port.add_string(wire::port::kName, std::string(take_field(line, " ")));
  if (line.empty()) return;
  pbf_writer type(port, wire::port::kType);
  pbf_writer tensor(type, wire::port::kTensor);
  tensor.add_int32(wire::port::kElement, take_type(line));
  if (line.empty()) return;
  pbf_writer shape(tensor, wire::port::kShape);
  for (const int64_t extent : numbers_in<int64_t>(line)) {
    pbf_writer(shape, wire::port::kAxis).add_int64(wire::port::kExtent, extent);
  }
}

void write_constant(pbf_writer tensor, std::string_view line) {
  constexpr int64_t kMostValues = 512;
  tensor.add_string(wire::tensor::kName, std::string(take_field(line, " ")));
  const int32_t type = take_type(line);
  tensor.add_int32(wire::tensor::kType, type);
  int64_t count = 1;
  for (const int64_t extent : numbers_in<int64_t>(take_field(line, " "))) {
    tensor.add_int64(wire::tensor::kShape, extent);
    count = std::min(count * std::clamp<int64_t>(extent, 0, kMostValues), kMostValues);
  }
  const std::vector<float> floats = numbers_in<float>(line);
  const std::vector<int64_t> integers = numbers_in<int64_t>(line);
  for (int64_t index = 0; index < count && !floats.empty(); ++index) {
    if (onnx::DataType{type} == onnx::DataType::F32) {
      tensor.add_float(wire::tensor::kFloats, floats[index % floats.size()]);
    } else {
      tensor.add_int64(wire::tensor::kInt64s, integers[index % integers.size()]);
    }
  }
}

/// The value is given as text, as floats and as integers, for the operator to choose from.
void write_attribute(pbf_writer attribute, std::string_view word) {
  attribute.add_string(wire::attribute::kName, std::string(take_field(word, "=")));
  attribute.add_string(wire::attribute::kText, std::string(word));
  for (const float value : numbers_in<float>(word)) {
    attribute.add_float(wire::attribute::kFloats, value);
  }
  for (const int64_t value : numbers_in<int64_t>(word)) {
    attribute.add_int64(wire::attribute::kIntegers, value);
  }
}

void write_node(pbf_writer node, std::string_view op, std::string_view line) {
  node.add_string(wire::node::kOp, std::string(op));
  for (const uint32_t field : {wire::node::kInput, wire::node::kOutput}) {
    for (const std::string_view name : split_list(take_field(line, " "))) {
      node.add_string(field, std::string(name == "-" ? "" : name));
    }
  }
  while (!line.empty()) write_attribute({node, wire::node::kAttribute}, take_field(line, " "));
}

void write_graph(pbf_writer graph, std::string_view text) {
  while (!text.empty()) {
    std::string_view line = take_field(text);
    const std::string_view word = take_field(line, " ");
    if (word == "input" || word == "output") {
      write_port({graph, word == "input" ? wire::graph::kInput : wire::graph::kOutput}, line);
    } else if (word == "constant") {
      write_constant({graph, wire::graph::kInitialiser}, line);
    } else {
      write_node({graph, wire::graph::kNode}, word, line);
    }
  }
}

}  // namespace

std::string onnx_file_of(std::string_view text) {
  constexpr int64_t kOpset = 17;
  std::string file;
  pbf_writer model(file);
  pbf_writer(model, wire::model::kOpset).add_int64(wire::opset::kVersion, kOpset);
  write_graph({model, wire::model::kGraph}, text);
  return file;
}

}  // namespace framelane::fuzz
