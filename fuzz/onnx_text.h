#pragma once

#include <string>
#include <string_view>

namespace framelane::fuzz {

/// An ONNX file from text, in which a fuzzer can change a graph without breaking its encoding:
///
///     input x 1 1,3,8,8          A name, ONNX's number for a type, and a shape.
///     constant w 1 4,3,1,1 1,2   The same, and values that are repeated to fill it.
///     Conv x,w y strides=2,2     Inputs, of which `-` is left out, outputs and attributes.
///     output y 1                 As an input. The shape may be left out, and the type too.
std::string onnx_file_of(std::string_view text);

}  // namespace framelane::fuzz
