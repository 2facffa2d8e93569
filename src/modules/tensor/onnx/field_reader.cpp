#include "modules/tensor/onnx/field_reader.h"

#include <fmt/core.h>

#include "core/number_text.h"
#include "framelane/diagnostic.h"

namespace framelane::onnx {
namespace {

using namespace wire;
using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr size_t kMostAxes = 32;
/// Of nodes, names, attributes and tensors, which take far more memory than their bytes in a file.
constexpr int64_t kMostParts = 4'000'000;

}  // namespace

void FieldReader::check_rank(const Shape& shape) const {
  require_small(shape.size() <= kMostAxes, "a tensor with more than 32 axes");
}

void FieldReader::require(bool condition, std::string_view problem) {
  if (!condition) throw std::invalid_argument(std::string(problem));
}

void FieldReader::require_small(bool condition, std::string_view excess) const {
  if (!condition) throw Error("E522", fmt::format("the model '{}' has {}", model_.path, excess));
}

protozero::data_view FieldReader::view(pbf_reader& field) {
  require(field.wire_type() == pbf_wire_type::length_delimited);
  require_small(++parts_ <= kMostParts, "more than 4 million parts");
  return field.get_view();
}

pbf_reader FieldReader::part(pbf_reader& field) { return pbf_reader(view(field)); }

std::string FieldReader::text(pbf_reader& field) { return view(field).to_string(); }

int64_t FieldReader::integer(pbf_reader& field) {
  require(field.wire_type() == pbf_wire_type::varint);
  return field.get_int64();
}

void FieldReader::append(pbf_reader& field, std::vector<int64_t>& list) {
  if (field.wire_type() != pbf_wire_type::length_delimited) return list.push_back(integer(field));
  for (const int64_t value : field.get_packed_int64()) list.push_back(value);
}

void FieldReader::append(pbf_reader& field, std::vector<float>& list) {
  if (field.wire_type() == pbf_wire_type::fixed32) return list.push_back(field.get_float());
  require(field.wire_type() == pbf_wire_type::length_delimited);
  for (const float value : field.get_packed_float()) list.push_back(value);
}

void FieldReader::append_bits_of_doubles(pbf_reader& field, std::vector<int64_t>& list) {
  if (field.wire_type() == pbf_wire_type::fixed64) return list.push_back(field.get_sfixed64());
  require(field.wire_type() == pbf_wire_type::length_delimited);
  for (const int64_t value : field.get_packed_sfixed64()) list.push_back(value);
}

std::pair<std::string, std::string> FieldReader::read_entry(pbf_reader field) {
  std::pair<std::string, std::string> read;
  while (field.next()) {
    switch (field.tag()) {
      case entry::kKey:
        read.first = text(field);
        break;
      case entry::kValue:
        read.second = text(field);
        break;
      default:
        field.skip();
    }
  }
  return read;
}

Constant FieldReader::read_external(std::map<std::string, std::string> entries, size_t size) {
  const std::string& digits = entries["offset"];
  const std::optional<uint64_t> offset = to_number<uint64_t>(digits);
  require(digits.empty() || offset.has_value(), "an offset is no number");
  Constant data = external_.find(entries["location"], offset.value_or(0));
  if (data.bytes.size() < size) {
    throw Error("E523",
                fmt::format("'{}' ends before the weights that the model '{}' keeps in it",
                            entries["location"], model_.path),
                "Download or export it again.");
  }
  data.bytes = data.bytes.first(size);
  return data;
}

std::pair<std::string, Constant> FieldReader::read_tensor(pbf_reader field) {
  std::string name;
  DataType type = DataType::Undefined;
  Shape shape;
  Constant data{.owner = model_.file.owner};
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::map<std::string, std::string> external;
  bool is_external = false;
  while (field.next()) {
    switch (field.tag()) {
      case tensor::kName:
        name = text(field);
        break;
      case tensor::kType:
        type = static_cast<DataType>(integer(field));
        break;
      case tensor::kShape:
        append(field, shape);
        break;
      case tensor::kRaw:
        data.bytes = bytes_of(view(field));
        break;
      case tensor::kFloats:
        append(field, floats);
        break;
      case tensor::kDoubles:
        append_bits_of_doubles(field, integers);
        break;
      case tensor::kInt32s:
      case tensor::kInt64s:
      case tensor::kUint64s:
        append(field, integers);
        break;
      case tensor::kExternal: {
        auto [key, value] = read_entry(part(field));
        external[key] = std::move(value);  // The last one counts, as it does in ONNX Runtime.
        break;
      }
      case tensor::kLocation:
        is_external = integer(field) != 0;
        break;
      default:
        field.skip();
    }
  }
  check_rank(shape);
  const size_t count = element_count(shape);
  const size_t size = count * size_of(type);
  if (is_external) {
    data = read_external(std::move(external), size);
  } else if (size == 0) {
    data = {};
  } else if (type == DataType::F32 && floats.size() == count) {
    data = Constant::of_floats(shape, floats);
  } else if (type != DataType::F32 && integers.size() == count) {
    data = Constant::of_integers(shape, integers, type);
  }
  if (data.bytes.size() != size) {
    throw std::invalid_argument(
        fmt::format("the data of '{}' does not fit its shape, {}", name, to_string(shape)));
  }
  return {name, {type, std::move(shape), data.bytes, data.owner}};
}

}  // namespace framelane::onnx
