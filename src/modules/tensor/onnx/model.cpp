#include "modules/tensor/onnx/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "framelane/diagnostic.h"

namespace framelane::onnx {
namespace {

constexpr int64_t kMostElements = int64_t{1} << 40;

struct TypeFacts {
  DataType type;
  const char* name;
  size_t size;
  std::optional<ElementType> element;
};

constexpr TypeFacts kTypes[] = {{DataType::F32, "float32", 4, ElementType::F32},
                                {DataType::U8, "uint8", 1, ElementType::U8},
                                {DataType::I8, "int8", 1, ElementType::I8},
                                {DataType::U16, "uint16", 2, {}},
                                {DataType::I16, "int16", 2, ElementType::I16},
                                {DataType::I32, "int32", 4, ElementType::I32},
                                {DataType::I64, "int64", 8, ElementType::I64},
                                {DataType::String, "string", 0, {}},
                                {DataType::Bool, "bool", 1, ElementType::U8},
                                {DataType::F16, "float16", 2, ElementType::F16},
                                {DataType::F64, "float64", 8, ElementType::F64},
                                {DataType::U32, "uint32", 4, {}},
                                {DataType::U64, "uint64", 8, {}},
                                {DataType::BF16, "bfloat16", 2, ElementType::BF16}};

TypeFacts facts_of(DataType type) {
  const auto* found = std::ranges::find(kTypes, type, &TypeFacts::type);
  return found != std::end(kTypes) ? *found : TypeFacts{type, nullptr, 0, {}};
}

float from_half(uint16_t bits) {
  const uint32_t sign = uint32_t{bits & 0x8000U} << 16;
  const uint32_t rest = uint32_t{bits & 0x7fffU} << 13;
  if ((bits & 0x7c00) == 0x7c00) return std::bit_cast<float>(sign | rest | 0x7f800000);
  const float size = (bits & 0x7c00) == 0 ? static_cast<float>(bits & 0x3ff) * 0x1p-24F
                                          : std::bit_cast<float>(rest + (112U << 23));
  return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(size));
}

float from_bfloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

template <class To, class Stored, class Widen = std::identity>
std::vector<To> read_as(std::span<const uint8_t> bytes, Widen widen = {}) {
  std::vector<To> values(bytes.size() / sizeof(Stored));
  for (size_t index = 0; index < values.size(); ++index) {
    Stored stored;
    std::memcpy(&stored, bytes.data() + index * sizeof(Stored), sizeof(Stored));
    auto value = widen(stored);
    if constexpr (std::is_integral_v<To> && std::is_floating_point_v<decltype(value)>) {
      value = std::isnan(value) ? 0 : std::clamp<decltype(value)>(value, -0x1p62, 0x1p62);
    }
    values[index] = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
  }
  return values;
}

template <class To>
std::vector<To> converted(const Constant& constant) {
  const auto bytes = constant.bytes;
  switch (constant.type) {
    case DataType::F32:
      return read_as<To, float>(bytes);
    case DataType::F64:
      return read_as<To, double>(bytes);
    case DataType::F16:
      return read_as<To, uint16_t>(bytes, from_half);
    case DataType::BF16:
      return read_as<To, uint16_t>(bytes, from_bfloat);
    case DataType::Bool:
    case DataType::U8:
      return read_as<To, uint8_t>(bytes);
    case DataType::I8:
      return read_as<To, int8_t>(bytes);
    case DataType::U16:
      return read_as<To, uint16_t>(bytes);
    case DataType::I16:
      return read_as<To, int16_t>(bytes);
    case DataType::U32:
      return read_as<To, uint32_t>(bytes);
    case DataType::I32:
      return read_as<To, int32_t>(bytes);
    case DataType::U64:
      return read_as<To, uint64_t>(bytes);
    case DataType::I64:
      return read_as<To, int64_t>(bytes);
    default:
      throw Error("E524", "a constant of " + to_string(constant.type) + " is no numbers");
  }
}

}  // namespace

size_t size_of(DataType type) { return facts_of(type).size; }

bool is_float(DataType type) {
  return type == DataType::F32 || type == DataType::F16 || type == DataType::BF16 ||
         type == DataType::F64;
}

std::string to_string(DataType type) {
  const char* name = facts_of(type).name;
  return name != nullptr ? name : fmt::format("ONNX type {}", static_cast<int>(type));
}

std::optional<ElementType> element_of(DataType type) { return facts_of(type).element; }

int64_t element_count(const Shape& shape) {
  int64_t room = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || extent > kMostElements / room) {
      throw Error("E524", fmt::format("no tensor can have the shape {}", to_string(shape)));
    }
    room *= std::max<int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : room;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) {
    text += (text.empty() ? "" : "x") + (extent < 0 ? "?" : std::to_string(extent));
  }
  return shape.empty() ? "scalar" : text;
}

std::pair<Constant, uint8_t*> Constant::allocate(DataType type, Shape shape) {
  const auto bytes = std::make_shared<std::vector<uint8_t>>(element_count(shape) * size_of(type));
  return {{type, std::move(shape), *bytes, bytes}, bytes->data()};
}

Constant Constant::of_integers(Shape shape, const std::vector<int64_t>& values, DataType type) {
  static_assert(std::endian::native == std::endian::little);
  auto [constant, bytes] = allocate(type, std::move(shape));
  const size_t size = size_of(type);
  for (size_t index = 0; index * size < constant.bytes.size(); ++index) {
    std::memcpy(bytes + index * size, &values.at(index), size);
  }
  return constant;
}

Constant Constant::of_floats(Shape shape, const std::vector<float>& values) {
  auto [constant, bytes] = allocate(DataType::F32, std::move(shape));
  for (size_t index = 0; index * sizeof(float) < constant.bytes.size(); ++index) {
    std::memcpy(bytes + index * sizeof(float), &values.at(index), sizeof(float));
  }
  return constant;
}

std::vector<float> Constant::floats() const { return converted<float>(*this); }
std::vector<int64_t> Constant::integers() const { return converted<int64_t>(*this); }

int64_t Node::integer(std::string_view attribute, int64_t otherwise) const {
  const std::vector<int64_t> values = integers(attribute);
  return values.empty() ? otherwise : values.front();
}

float Node::number(std::string_view attribute, float otherwise) const {
  const auto found = attributes.find(attribute);
  const bool is_set = found != attributes.end() && !found->second.floats.empty();
  return is_set ? found->second.floats.front() : otherwise;
}

std::string Node::text(std::string_view attribute, std::string_view otherwise) const {
  const auto found = attributes.find(attribute);
  return found != attributes.end() ? found->second.text : std::string(otherwise);
}

std::vector<int64_t> Node::integers(std::string_view attribute,
                                    std::vector<int64_t> otherwise) const {
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) return otherwise;
  return found->second.integers;
}

}  // namespace framelane::onnx
