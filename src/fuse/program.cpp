#include "fuse/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "fuse/generate.h"
#include "fuse/kernel/tiles.h"

namespace framelane::fuse {
namespace {

using Link = ImageChain::Link;

// Rough instruction counts for one pixel, which decide where a chain splits.
constexpr double kLoadCost = 10;
constexpr double kMosaicLoadCost = 80;
constexpr double kPointCost = 10;
constexpr double kTapCost = 6;
/// A store, with its share of the memory traffic and of another launch.
constexpr double kRoundTripCost = 40;
/// Above this, unrolling gains nothing and makes compiling slow.
constexpr double kLargestUnrolledCost = 150;
/// Each tap of a gather is a copy of the code before it, so nested gathers grow exponentially.
constexpr double kLargestCopiedCost = 250;

/// A fragment, with the format of what it makes.
struct Piece {
  Fragment fragment;
  PixelFormat pixels;
};

bool is_420(PixelFormat format) { return info(format).planes[1].shift_y == 1; }

bool runs_in_layers(const Link& link) {
  return link.input.pixels == link.output.pixels && is_420(link.input.pixels) &&
         link.operation->works_on_layers();
}

std::string samples_of(PixelFormat format) {
  return fmt::format("Samples<{}, {}>", info(format).bits, info(format).unused_low_bits);
}

std::string packed_layout(PixelFormat format, int channels, bool swapped = false) {
  return fmt::format("Packed<{}, {}, {}>", samples_of(format), channels, swapped);
}

std::string planar_layout(PixelFormat format, int channels) {
  return fmt::format("Planar<{}, {}>", samples_of(format), channels);
}

std::string layout_of(PixelFormat format, Layer layer) {
  using enum PixelFormat;
  const PixelFormatInfo& about = info(format);
  const bool interleaved = about.plane_count == 2;
  if (layer == Layer::Luma) return packed_layout(format, 1);
  if (layer == Layer::Chroma)
    return interleaved ? packed_layout(format, 2) : planar_layout(format, 2);
  if (is_420(format)) return fmt::format("Yuv420<{}, {}>", samples_of(format), interleaved);
  if (format == Yuv444p) return planar_layout(format, 3);
  if (format == Yuv422p) return fmt::format("Yuv422Planar<{}>", samples_of(format));
  if (about.model == ColorModel::Yuv) return format == Yuyv ? "Yuv422<0>" : "Yuv422<1>";
  if (about.model == ColorModel::Bayer) {
    return fmt::format("Bayer<{:d}, {:d}>", format == BayerBggr || format == BayerGrbg,
                       format == BayerBggr || format == BayerGbrg);
  }
  return packed_layout(format, about.channels, format == Bgr || format == Bgra);
}

int channels_of(PixelFormat format, Layer layer) {
  return layer == Layer::Whole ? info(format).channels : layer == Layer::Luma ? 1 : 2;
}

/// Turns one layer of a run of links into kernels.
class Splitter {
 public:
  Splitter(Program& program, Layer layer, size_t input_image) : program_(program), layer_(layer) {
    start_kernel(part_of(input_image), program.images[input_image].pixels);
  }

  void add(Piece piece) {
    if (must_split_before(piece.fragment)) {
      const ImagePart scratch = add_scratch();
      end_kernel(scratch);
      start_kernel(scratch, pixels_);
    }
    const Fragment& fragment = piece.fragment;
    if (fragment.kind == FragmentKind::Gather) {
      cost_ = fragment.taps * (cost_ + kTapCost);
      width_ = fragment.width;
      height_ = fragment.height;
    } else if (fragment.kind == FragmentKind::Stencil) {
      recipe_.stencil_channels = channels_of(piece.pixels, layer_);
    } else if (!has_stencil()) {
      cost_ += kPointCost;
    }
    pixels_ = piece.pixels;
    recipe_.fragments.push_back(std::move(piece.fragment));
  }

  void finish(size_t output_image) {
    const ImagePart output = part_of(output_image);
    if (output.width != width_ || output.height != height_) {
      throw std::logic_error("an operation's fragments do not make the size that it promised");
    }
    end_kernel(output);
  }

 private:
  bool has_stencil() const { return recipe_.stencil_channels > 0; }

  bool must_split_before(const Fragment& next) const {
    if (recipe_.fragments.empty()) return false;
    // Storing is what drops the samples that such a format lacks.
    if (layer_ == Layer::Whole && !info(pixels_).is_fully_sampled()) return true;
    if (next.kind == FragmentKind::Point) return false;
    if (has_stencil()) return true;
    if (next.kind == FragmentKind::Stencil) return false;
    if (next.taps > 1 && cost_ > kLargestCopiedCost) return true;
    const double reads = static_cast<double>(next.width) * next.height * next.taps;
    const double pixels = static_cast<double>(width_) * height_;
    return reads * cost_ > pixels * (cost_ + kRoundTripCost) + reads * kLoadCost;
  }

  ImagePart part_of(size_t image) const {
    const ImageFormat& format = program_.images[image];
    const int plane = layer_ == Layer::Chroma ? 1 : 0;
    return {image, plane, plane == 0 ? format.width : format.plane_width(plane),
            format.plane_height(plane), layout_of(format.pixels, layer_)};
  }

  ImagePart add_scratch() {
    const size_t image = program_.images.size();
    if (layer_ == Layer::Whole) {
      program_.images.push_back({pixels_, width_, height_});
      return part_of(image);
    }
    const int bits = info(pixels_).bits;
    const int channels = channels_of(pixels_, layer_);
    program_.images.push_back(
        {bits > 8 ? PixelFormat::Gray16 : PixelFormat::Gray, width_ * channels, height_});
    return {image, 0, width_, height_, packed_layout(pixels_, channels)};
  }

  void start_kernel(const ImagePart& input, PixelFormat pixels) {
    recipe_ = {.input = input};
    pixels_ = pixels;
    width_ = input.width;
    height_ = input.height;
    cost_ = info(pixels).model == ColorModel::Bayer ? kMosaicLoadCost : kLoadCost;
  }

  void end_kernel(const ImagePart& output) {
    recipe_.output = output;
    recipe_.unrolled = cost_ <= kLargestUnrolledCost;
    program_.kernels.push_back(generate_kernel(recipe_));
  }

  Program& program_;
  const Layer layer_;
  Recipe recipe_;
  // What the fragments so far make, and what one pixel of it costs.
  PixelFormat pixels_ = PixelFormat::Rgb;
  int width_ = 0;
  int height_ = 0;
  double cost_ = 0;
};

void add_layer(Program& program, std::span<const Link> links, Layer layer, size_t output_image) {
  Splitter splitter(program, layer, program.result);
  for (const Link& link : links) {
    for (Fragment& fragment : link.operation->fragments({link.input, link.output, layer})) {
      splitter.add({std::move(fragment), link.output.pixels});
    }
  }
  splitter.finish(output_image);
}

kernel::Surface surface_of(const ImagePart& part, std::span<const ImageView> images) {
  kernel::Surface surface{.width = part.width, .height = part.height};
  for (int plane = 0; part.first_plane + plane < kMaxPlanes; ++plane) {
    const Plane& given = images[part.image].planes[part.first_plane + plane];
    surface.planes[plane] = given.data;
    surface.strides[plane] = static_cast<unsigned>(given.stride);
  }
  return surface;
}

int divided_up(int size, int part) { return (size + part - 1) / part; }

}  // namespace

int Kernel::tile_count(int tile_rows) const {
  return divided_up(output.width, tile_width) * divided_up(output.height, tile_rows);
}

void Kernel::write_job(std::span<const ImageView> images, int tile_rows, uint8_t* to) const {
  const kernel::JobHeader header{.input = surface_of(input, images),
                                 .output = surface_of(output, images),
                                 .tiles_across = divided_up(output.width, tile_width),
                                 .tile_count = tile_count(tile_rows),
                                 .tile_rows = tile_rows};
  std::memcpy(to, job.data(), job.size());
  std::memcpy(to, &header, sizeof header);
}

Program make_program(const ImageFormat& input, std::span<const Link> links) {
  Program program{.images = {input}};
  while (!links.empty()) {
    const bool layered = runs_in_layers(links.front());
    const auto end = std::ranges::find(links, !layered, runs_in_layers);
    const std::span<const Link> run(links.begin(), end);
    const size_t output_image = program.images.size();
    program.images.push_back(run.back().output);
    if (layered) {
      add_layer(program, run, Layer::Luma, output_image);
      add_layer(program, run, Layer::Chroma, output_image);
    } else {
      add_layer(program, run, Layer::Whole, output_image);
    }
    program.result = output_image;
    links = {end, links.end()};
  }
  return program;
}

Program make_storing_program(const ImageFormat& input, std::vector<Fragment> fragments,
                             Store store) {
  // Never unrolled, so that the size of the input does not choose between two kernels.
  Recipe recipe{.input = {0, 0, input.width, input.height, layout_of(input.pixels, Layer::Whole)},
                .output = {1, 0, input.width, input.height},
                .fragments = std::move(fragments),
                .unrolled = false,
                .store = std::move(store)};
  for (const Fragment& fragment : recipe.fragments) {
    if (fragment.kind == FragmentKind::Stencil) throw std::logic_error("a store takes no stencil");
    if (fragment.kind == FragmentKind::Gather) {
      recipe.output = {1, 0, fragment.width, fragment.height};
    }
  }
  return {.images = {input}, .result = 1, .kernels = {generate_kernel(recipe)}};
}

size_t load_alignment(PixelFormat format) {
  return static_cast<size_t>(info(format).sample_bytes()) * (is_420(format) ? 2 : 1);
}

}  // namespace framelane::fuse
