// What the built-in image operations have in common.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/module.h"
#include "modules/image/ops/geometry.h"

namespace framelane::ops {

using OperationFactory = std::shared_ptr<const ImageOperation> (*)(const Properties&);

template <class Operation>
std::shared_ptr<const ImageOperation> make_operation(const Properties& properties) {
  return std::make_shared<Operation>(properties);
}

/// The pins and tags of an operation that keeps its input's format. Its properties are checked by
/// making it once.
ModuleSchema operation_schema(std::string name, std::string_view function, std::string help,
                              OperationFactory create);

/// An optional width or height.
PropertySpec side_property(std::string name, std::string help);
PropertySpec background_property(std::string default_color, std::string_view use);
/// Zero when it is not given.
int optional_side(const Properties& properties, std::string_view name);

inline Size size_of(const ImageFormat& format) { return {format.width, format.height}; }
inline bool has_alpha(const ImageFormat& format) { return info(format.pixels).has_alpha(); }
inline bool on_chroma(const FragmentSite& site) { return site.layer == Layer::Chroma; }

/// Whole numbers that may be too large for an image. Throws Error if they are.
Size checked_size(double width, double height);
ImageFormat with_size(ImageFormat format, Size size);
/// The part of `wanted` that is inside the picture; a side of zero reaches the edge. Throws Error
/// if there is none.
Rect clipped_window(const Rect& wanted, const ImageFormat& input);

/// `type` is a name in framelane::kernel.
template <class Arguments>
Fragment make_fragment(FragmentKind kind, std::string_view source, const std::string& type,
                       const Arguments& arguments) {
  Fragment fragment{.kind = kind, .source = source, .type = "framelane::kernel::" + type};
  fragment.set_arguments(arguments);
  return fragment;
}

template <class Arguments>
Fragment make_gather(std::string_view source, const std::string& type, const Arguments& arguments,
                     Size result, float taps = 1) {
  Fragment fragment = make_fragment(FragmentKind::Gather, source, type, arguments);
  fragment.width = result.width;
  fragment.height = result.height;
  fragment.taps = taps;
  return fragment;
}

/// `window` is in the layer's own pixels.
Fragment crop_fragment(const Rect& window);

}  // namespace framelane::ops
