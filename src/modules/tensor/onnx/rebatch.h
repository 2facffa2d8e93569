#pragma once

#include "modules/tensor/onnx/shapes.h"

namespace framelane::onnx {

/// An ONNX file that computes what `model` does at `shapes`, for any number of frames stacked along
/// the first axis. Nothing unless every node provably keeps the frames apart, and on that axis.
std::optional<std::string> rebatch(const Model& model, const Shapes& shapes);

}  // namespace framelane::onnx
