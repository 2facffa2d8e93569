// The parts of onnx.proto that are read and written here.
#pragma once

#include <protozero/pbf_reader.hpp>

#include <span>

namespace framelane::onnx::wire {

// clang-format off
namespace model { enum : uint32_t { kVersion = 1, kGraph = 7, kOpset = 8, kMetadata = 14, kFunction = 25 }; }
namespace opset { enum : uint32_t { kDomain = 1, kVersion = 2 }; }
namespace entry { enum : uint32_t { kKey = 1, kValue = 2 }; }
namespace function { enum : uint32_t { kNode = 7, kAttribute = 11 }; }
namespace graph { enum : uint32_t { kNode = 1, kName = 2, kInitialiser = 5, kInput = 11, kOutput = 12, kSparse = 15 }; }
namespace node { enum : uint32_t { kInput = 1, kOutput = 2, kName = 3, kOp = 4, kAttribute = 5, kDomain = 7 }; }
namespace port { enum : uint32_t { kName = 1, kType = 2, kTensor = 1, kElement = 1, kShape = 2, kAxis = 1, kExtent = 1, kSymbol = 2 }; }
namespace sparse { enum : uint32_t { kValues = 1, kIndices = 2 }; }
namespace attribute {
enum : uint32_t { kName = 1, kFloat = 2, kInteger = 3, kText = 4, kTensor = 5, kGraph = 6, kFloats = 7,
                  kIntegers = 8, kTensors = 10, kGraphs = 11, kType = 20, kSparse = 22, kSparses = 23 };
}
namespace tensor {
enum : uint32_t { kShape = 1, kType = 2, kFloats = 4, kInt32s = 5, kInt64s = 7, kName = 8, kRaw = 9,
                  kDoubles = 10, kUint64s = 11, kExternal = 13, kLocation = 14 };
}
// clang-format on

inline protozero::data_view view_of(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const uint8_t> bytes_of(protozero::data_view view) {
  return {reinterpret_cast<const uint8_t*>(view.data()), view.size()};
}

}  // namespace framelane::onnx::wire
