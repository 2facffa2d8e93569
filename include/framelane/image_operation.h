#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "framelane/image_view.h"

namespace framelane {

/// The shapes of fragment, as framelane/kernel/pixel.h defines them.
enum class FragmentKind { Point, Gather, Stencil };

/// The largest stencil radius. Wider filters are a pair of gathers.
inline constexpr int kMaxStencilRadius = 7;

/// One operation's piece of a fused kernel. Only `type` specialises the kernel, so image sizes and
/// live values belong in `arguments`.
struct Fragment {
  FragmentKind kind = FragmentKind::Point;
  /// Static text that defines the type. Includes of framelane/kernel/ headers are resolved.
  std::string_view source;
  /// For example `framelane::kernel::GaussianBlur<2, false>`.
  std::string type;
  /// The bytes of one object of that type.
  std::vector<uint8_t> arguments;
  /// Gathers: the size of the result, and about how many input pixels each of its pixels reads.
  int width = 0;
  int height = 0;
  float taps = 1;
  int radius = 0;  ///< Stencils: the type's kRadius.

  template <class T>
  void set_arguments(const T& object) {
    static_assert(std::is_trivially_copyable_v<T>);
    arguments.resize(sizeof(T));
    std::memcpy(arguments.data(), &object, sizeof(T));
  }
};

/// An operation that keeps a 4:2:0 format runs twice: on the luma, a one-channel image, and on the
/// chroma, a two-channel image of half the size. Everything else runs on whole pixels, whose
/// missing samples are filled in as they are loaded and dropped as they are stored.
enum class Layer { Whole, Luma, Chroma };

/// Where a fragment is to run. The formats are those of the whole frame, whatever the layer.
struct FragmentSite {
  ImageFormat input;
  ImageFormat output;
  Layer layer = Layer::Whole;
};

/// A pure function from one image to another. The engine runs it on the CPU through run(), and on
/// a GPU by fusing its fragments with its neighbours'. Immutable, and so thread-safe.
class ImageOperation {
 public:
  virtual ~ImageOperation() = default;

  /// Throws Error if the operation cannot apply to `input`.
  virtual ImageFormat output_format(const ImageFormat& input) const = 0;
  /// Whether frames of this format can pass through untouched.
  virtual bool is_identity(const ImageFormat& /*input*/) const { return false; }
  /// The views are in host memory and do not overlap.
  virtual void run(const ImageView& input, const ImageView& output) const = 0;
  /// The same work as run(), in order. Results between them have the output's pixel format.
  virtual std::vector<Fragment> fragments(const FragmentSite& site) const = 0;
  /// False if fragments() needs Layer::Whole even where a 4:2:0 format is kept.
  virtual bool works_on_layers() const { return true; }
  /// The largest of 1, 2, 4 and 8 by which a decoder may shrink `input` without changing this
  /// operation's output format, or its picture visibly. It divides both sides of `input`.
  virtual int tolerated_reduction(const ImageFormat& /*input*/) const { return 1; }
};

}  // namespace framelane
