#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "framelane/pixel_format.h"

namespace framelane {

/// In the order of Format's alternatives.
enum class FrameKind { Empty, Encoded, Image, Tensor, Audio, Records };

using KindSet = EnumSet<FrameKind>;

inline constexpr KindSet kAnyKind{FrameKind::Empty,  FrameKind::Encoded, FrameKind::Image,
                                  FrameKind::Tensor, FrameKind::Audio,   FrameKind::Records};

enum class ElementType { U8, I8, I16, I32, I64, F16, BF16, F32, F64 };

struct EncodedFormat {
  std::string codec;  ///< `jpeg`, `png`, ...; empty while only the content can tell.
  size_t size = 0;
};

/// Dense and row-major.
struct TensorFormat {
  ElementType element = ElementType::F32;
  std::vector<int64_t> shape;
};

/// Channels are interleaved.
struct AudioFormat {
  ElementType element = ElementType::I16;
  int sample_rate = 0;
  int channels = 0;
  size_t samples = 0;  ///< In each channel.
};

struct RecordField {
  std::string name;
  ElementType element = ElementType::F32;
  size_t offset = 0;
  int count = 1;  ///< More than one makes it an array.
  int row = 0;    ///< If set, the array is made of rows of this many, as of x, y and a score.
};

/// Describes a plain struct, so that writers need not know the module that made it.
struct RecordLayout {
  std::string name;  ///< Plural, such as `detections`.
  size_t size = 0;
  std::vector<RecordField> fields;
};

struct RecordsFormat {
  std::shared_ptr<const RecordLayout> layout;
  size_t count = 0;
  /// For records that a device counts: `count` is then the room for them, and they follow a header
  /// of kHeaderBytes that starts with their number, as a uint32_t.
  bool has_header = false;

  static constexpr size_t kHeaderBytes = 16;
};

using Format = std::variant<std::monostate, EncodedFormat, ImageFormat, TensorFormat, AudioFormat,
                            RecordsFormat>;

inline FrameKind kind_of(const Format& format) { return static_cast<FrameKind>(format.index()); }
std::string_view to_string(FrameKind kind);
size_t size_of(ElementType element);
/// The size of the content with no padding.
size_t packed_bytes(const Format& format);

}  // namespace framelane
