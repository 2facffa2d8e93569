// An ONNX model as plain data.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "framelane/format.h"

namespace framelane::onnx {

/// ONNX's own numbers. A file may hold others.
enum class DataType : int32_t {
  Undefined = 0,
  F32 = 1,
  U8 = 2,
  I8 = 3,
  U16 = 4,
  I16 = 5,
  I32 = 6,
  I64 = 7,
  String = 8,
  Bool = 9,
  F16 = 10,
  F64 = 11,
  U32 = 12,
  U64 = 13,
  BF16 = 16,
};

/// Zero for a type whose elements are not read here, such as strings and 4-bit numbers.
size_t size_of(DataType type);
bool is_float(DataType type);
std::string to_string(DataType type);
/// The type in a frame, if frames can hold it. Bool becomes U8.
std::optional<ElementType> element_of(DataType type);

using Shape = std::vector<int64_t>;

/// Throws Error for a negative extent, or a product above 2^40.
int64_t element_count(const Shape& shape);
/// As `1x3x?x?`.
std::string to_string(const Shape& shape);

/// Known content. Copies share it.
struct Constant {
  DataType type = DataType::Undefined;
  Shape shape;
  /// Little-endian, row-major and possibly unaligned. Empty when size_of(type) is zero.
  std::span<const uint8_t> bytes;
  std::shared_ptr<const void> owner;

  /// Zeros, and where to write other values before the constant is shared.
  static std::pair<Constant, uint8_t*> allocate(DataType type, Shape shape);
  static Constant of_integers(Shape shape, const std::vector<int64_t>& values,
                              DataType type = DataType::I64);
  static Constant of_floats(Shape shape, const std::vector<float>& values);

  /// The elements, converted from whatever type they have.
  std::vector<float> floats() const;
  std::vector<int64_t> integers() const;
};

struct Attribute {
  std::vector<int64_t> integers;  ///< One, for a single number.
  std::vector<float> floats;
  std::string text;
  std::optional<Constant> tensor;
};

struct Node {
  std::string name;
  std::string op;
  std::string domain;               ///< Empty for ONNX's own operators.
  std::vector<std::string> inputs;  ///< An optional one that is left out is empty.
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;  ///< Subgraphs are left empty.
  std::span<const uint8_t> encoded;                          ///< Its part of Model::file.

  bool has_input(size_t position) const {
    return position < inputs.size() && !inputs[position].empty();
  }
  /// An attribute's value, or `otherwise`.
  int64_t integer(std::string_view attribute, int64_t otherwise) const;
  float number(std::string_view attribute, float otherwise) const;
  std::string text(std::string_view attribute, std::string_view otherwise) const;
  std::vector<int64_t> integers(std::string_view attribute,
                                std::vector<int64_t> otherwise = {}) const;
};

/// An input or output as the file declares it.
struct Port {
  std::string name;
  DataType type = DataType::Undefined;  ///< Undefined for a sequence or a map.
  std::optional<Shape> shape;           ///< -1 on an open axis. Unset if even the rank is open.
};

struct Model {
  std::string path;
  int64_t opset = 0;         ///< Of ONNX's own operators.
  std::vector<Port> inputs;  ///< Without those that have an initialiser.
  std::vector<Port> outputs;
  std::map<std::string, std::string> metadata;
  std::vector<Node> nodes;                       ///< In the file's order, without Constant nodes.
  std::map<std::string, Constant> initialisers;  ///< Also the results of Constant nodes.
  Constant file;                                 ///< The bytes that all this was read from.
};

/// Reads the file and any external data in its folder. While a model is in use, loading its
/// unchanged file again gives the same object. Thread-safe. Throws Error.
std::shared_ptr<const Model> load_model(const std::string& path);

}  // namespace framelane::onnx
