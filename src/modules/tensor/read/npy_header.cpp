#include "modules/tensor/read/npy_header.h"

#include <algorithm>

#include "core/number_text.h"
#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane::tensor {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
/// In the order of ElementType. NumPy has no bfloat16.
constexpr std::string_view kDescriptions[] = {"|u1", "|i1", "<i2", "<i4", "<i8",
                                              "<f2", "",    "<f4", "<f8"};

[[noreturn]] void throw_damaged() {
  throw Error("E505", "the .npy file's header is damaged", "Save the array again with numpy.save.");
}

/// What follows `key` in the header's dictionary, between the next `open` and `close`.
std::string_view value_of(std::string_view header, std::string_view key, char open, char close) {
  const size_t first = header.find(open, std::min(header.find(key), header.size()) + key.size());
  const size_t last = first == std::string_view::npos ? first : header.find(close, first + 1);
  if (last == std::string_view::npos) throw_damaged();
  return header.substr(first + 1, last - first - 1);
}

}  // namespace

std::optional<TensorSpec> parse_npy_header(std::string_view start) {
  if (!start.starts_with(kMagic)) return std::nullopt;
  constexpr size_t kLengthAt = 8;
  if (start.size() < kLengthAt + 4) throw_damaged();
  const size_t length_bytes = start[kMagic.size()] == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t i = 0; i < length_bytes; ++i) {
    length |= size_t{static_cast<uint8_t>(start[kLengthAt + i])} << 8 * i;
  }
  TensorSpec spec{.offset = kLengthAt + length_bytes + length};
  if (spec.offset > start.size()) throw_damaged();
  const std::string_view header = start.substr(kLengthAt + length_bytes, length);

  const std::string_view description = value_of(header, "'descr'", '\'', '\'');
  const auto* known = std::ranges::find(kDescriptions, description);
  if (known == std::end(kDescriptions) || description.empty() ||
      !trimmed(value_of(header, "'descr'", ':', '\'')).empty()) {
    throw Error("E505", "the .npy file's elements are of a type that no tensor has",
                "Convert them with astype to little-endian uint8, int8, int16, int32, int64, "
                "float16, float32 or float64.");
  }
  spec.element = static_cast<ElementType>(known - std::begin(kDescriptions));
  if (trimmed(value_of(header, "'fortran_order'", ':', ',')).starts_with("True")) {
    throw Error("E505", "the .npy file is in Fortran order",
                "Save numpy.ascontiguousarray of the array.");
  }
  for (const std::string_view digits : split_list(value_of(header, "'shape'", '(', ')'))) {
    const std::optional<int64_t> extent = to_non_negative<int64_t>(digits);
    if (!extent) throw_damaged();
    spec.shape.push_back(*extent);
  }
  return spec;
}

}  // namespace framelane::tensor
