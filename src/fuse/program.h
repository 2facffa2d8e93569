#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "framelane/image_chain.h"

namespace framelane::fuse {

/// One of a program's images, or one layer of it.
struct ImagePart {
  size_t image = 0;
  int first_plane = 0;
  int width = 0;
  int height = 0;
  std::string layout;  ///< Its type in kernel/layouts.h.
};

struct Kernel {
  /// Complete. Sizes and values reach it only where an operation picks a fragment's type by them.
  std::string source;
  ImagePart input;
  ImagePart output;
  int tile_width = 0;
  /// The kernel's Job, with its header still to be filled in.
  std::vector<uint8_t> job;

  int tile_count(int tile_rows) const;
  /// Writes the job for these images, which are in the order of Program::images.
  void write_job(std::span<const ImageView> images, int tile_rows, uint8_t* to) const;
};

/// The kernels that carry a chain out for one input format, in order.
struct Program {
  std::vector<ImageFormat> images;  ///< The first is the input; the others are to be allocated.
  size_t result = 0;
  std::vector<Kernel> kernels;
};

/// The name of the function that Kernel::source defines under NVRTC.
inline constexpr const char* kKernelName = "fused";

/// Joins the links' fragments into as few kernels as is fastest. A new kernel starts after a
/// subsampled result, at a gather or stencil that follows a stencil, and where a gather would
/// repeat more work than storing and loading its input costs, or copy too much code.
Program make_program(const ImageFormat& input, std::span<const ImageChain::Link> links);

/// Ends a kernel in something other than an image, such as a tensor. Its type has
///
///     FL_FN void store(const Surface& to, int x, int y, const Block& block) const;
///
/// which is given blocks as a layout in kernel/layouts.h is.
struct Store {
  std::vector<std::string_view> sources;  ///< Static text that defines the type, in order.
  std::string type;
  std::vector<uint8_t> arguments;  ///< The bytes of one object of that type.
};

/// One kernel that loads whole pixels of `input`, applies points and gathers, and ends in `store`.
/// The caller supplies its result, image 1, whose planes mean whatever the store takes them for.
Program make_storing_program(const ImageFormat& input, std::vector<Fragment> fragments,
                             Store store);

/// What the address and stride of every input plane must be a multiple of.
size_t load_alignment(PixelFormat format);

}  // namespace framelane::fuse
