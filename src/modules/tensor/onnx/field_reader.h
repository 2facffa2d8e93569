#pragma once

#include "modules/tensor/onnx/files.h"
#include "modules/tensor/onnx/wire.h"

namespace framelane::onnx {

/// Reads the values of a model file's fields. Throws std::invalid_argument or protozero::exception
/// for a damaged one, and Error for one that is beyond a limit or whose external data is unusable.
class FieldReader {
 public:
  explicit FieldReader(const Model& model) : model_(model), external_(model.path) {}

  static void require(bool condition, std::string_view problem = "a field has the wrong type");
  void require_small(bool condition, std::string_view excess) const;
  void check_rank(const Shape& shape) const;

  protozero::data_view view(protozero::pbf_reader& field);
  protozero::pbf_reader part(protozero::pbf_reader& field);
  std::string text(protozero::pbf_reader& field);
  static int64_t integer(protozero::pbf_reader& field);
  /// A list may be packed into one field, or repeat its field for each number.
  static void append(protozero::pbf_reader& field, std::vector<int64_t>& list);
  static void append(protozero::pbf_reader& field, std::vector<float>& list);

  std::pair<std::string, std::string> read_entry(protozero::pbf_reader field);
  std::pair<std::string, Constant> read_tensor(protozero::pbf_reader field);

 private:
  static void append_bits_of_doubles(protozero::pbf_reader& field, std::vector<int64_t>& list);
  Constant read_external(std::map<std::string, std::string> entries, size_t size);

  const Model& model_;
  ExternalData external_;
  int64_t parts_ = 0;
};

}  // namespace framelane::onnx
