// A model's file, and the data files beside it.
#pragma once

#include <filesystem>

#include "modules/tensor/onnx/model.h"

namespace framelane::onnx {

/// The tensors that a model keeps in other files, all of which must lie in its folder.
class ExternalData {
 public:
  explicit ExternalData(std::filesystem::path model_path) : model_path_(std::move(model_path)) {}

  /// The rest of the file `location`, from `offset`, as bytes. Throws Error.
  Constant find(const std::string& location, uint64_t offset);

 private:
  std::filesystem::path resolve(const std::string& location) const;

  const std::filesystem::path model_path_;
  std::map<std::string, Constant> files_;
};

/// Fills `model` in from its `path` and `file`. Throws Error.
void parse(Model& model);

}  // namespace framelane::onnx
