// What tensor frames say of themselves, and what travels with them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/format.h"

namespace framelane {

/// q = clamp(round(x * scale) + zero_point). The scale multiplies: it is the reciprocal of ONNX's.
struct Quantisation {
  double scale = 1;
  int64_t zero_point = 0;

  bool operator==(const Quantisation&) const = default;
};

/// A channels-last tensor stored as consecutive tiles, of which those at the edges are cut short.
struct Tiling {
  int depth = 1;
  int height = 1;
  int width = 1;
  int channels = 1;
  int alignment = 0;            ///< Zeros follow each tile, up to a multiple of this many bytes.
  bool pads_channels = false;   ///< To a multiple of 16, in the last tile of channels.
  bool channel_blocks = false;  ///< A tile has its channels 16 at a time. Needs `pads_channels`.

  bool operator==(const Tiling&) const = default;
};

/// What a shape's axes mean. The first is the batch, which is 1 in a frame.
enum class TensorLayout {
  Plain,          ///< Nothing is known.
  ChannelsFirst,  ///< NCHW.
  ChannelsLast,   ///< NHWC, or NDHWC.
};

struct TensorSpec {
  std::string name;
  ElementType element = ElementType::F32;
  std::vector<int64_t> shape;  ///< Negative on an axis that a model leaves open.
  TensorLayout layout = TensorLayout::Plain;
  std::optional<Quantisation> quantisation;
  std::optional<Tiling> tiling;  ///< Without one it is dense and row-major.
  size_t offset = 0;             ///< Of its first byte in the frame's content.

  bool operator==(const TensorSpec&) const = default;
};

/// Attached to every tensor frame. The content's own TensorFormat is the tensor's when there is
/// one and it is dense; otherwise it is a run of bytes.
struct TensorSet {
  static constexpr std::string_view kAttachmentName = "tensors";
  std::vector<TensorSpec> tensors;

  bool operator==(const TensorSet&) const = default;
};

/// Where the picture lies in a network's input: input = picture * scale + offset, for positions
/// whose origin is the corner of the first pixel.
struct Letterbox {
  static constexpr std::string_view kAttachmentName = "letterbox";
  int picture_width = 0;
  int picture_height = 0;
  int input_width = 0;
  int input_height = 0;
  float scale_x = 1;
  float scale_y = 1;
  float offset_x = 0;
  float offset_y = 0;
};

/// The payload attachment that keeps the picture with the tensors and records made from it.
inline constexpr std::string_view kPictureAttachment = "picture";

}  // namespace framelane
