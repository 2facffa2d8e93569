#include "modules/tensor/preprocess/cpu_preprocess.h"

#include <algorithm>
#include <type_traits>

#include "modules/image/ops/color.h"
#include "modules/tensor/preprocess/float_planes.h"
#include "modules/tensor/stages/cpu_blocks.h"

namespace framelane::tensor {
namespace {

/// A picture, and the memory that it is in unless that is the frame's.
struct Picture {
  ImageView view;
  std::shared_ptr<Buffer> buffer;
};

Picture allocate(const ImageFormat& format) {
  Payload payload = Payload::allocate(format, host_pool());
  return {payload.image(), std::move(payload.buffer)};
}

Picture apply(const ImageOperation& operation, Picture from) {
  if (operation.is_identity(from.view.format)) return from;
  Picture to = allocate(operation.output_format(from.view.format));
  operation.run(from.view, to.view);
  return to;
}

ImageView as_gray(const ImageView& image, int plane) {
  return {{PixelFormat::Gray, image.format.plane_width(plane), image.format.plane_height(plane)},
          {image.planes[plane]}};
}

void split_pairs(const uint8_t* __restrict pairs, int count, uint8_t* __restrict firsts,
                 uint8_t* __restrict seconds) {
  for (int x = 0; x < count; ++x) {
    firsts[x] = pairs[2 * x];
    seconds[x] = pairs[2 * x + 1];
  }
}

/// NV12 as yuv420p, with the same luma.
Picture split_chroma(const ImageView& nv12) {
  const int width = nv12.format.plane_width(1);
  const int height = nv12.format.plane_height(1);
  Picture planar{nv12, host_pool().allocate(size_t{2} * width * height)};
  planar.view.format.pixels = PixelFormat::Yuv420p;
  planar.view.planes[1] = {planar.buffer->data(), width};
  planar.view.planes[2] = {planar.view.planes[1].row(height), width};
  for (int y = 0; y < height; ++y) {
    split_pairs(nv12.planes[1].row(y), width, planar.view.planes[1].row(y),
                planar.view.planes[2].row(y));
  }
  return planar;
}

/// Takes each plane to the full size, so that every pixel of the result has colour of its own.
Picture resize_to_444(const ImageOperation& resize, const ImageView& picture) {
  const Picture planar =
      picture.format.pixels == PixelFormat::Nv12 ? split_chroma(picture) : Picture{picture};
  ImageFormat format = resize.output_format(picture.format);
  format.pixels = PixelFormat::Yuv444p;
  Picture resized = allocate(format);
  for (int plane = 0; plane < 3; ++plane) {
    resize.run(as_gray(planar.view, plane), as_gray(resized.view, plane));
  }
  return resized;
}

/// Resizes first where it can, as the GPU does, so that fewer pixels are converted. The result may
/// have yet to be converted.
Picture fitted(const ImageView& picture, const Fitting& fitting, const ImageOperation& converter) {
  const ImageOperation& resize = *fitting.resize;
  const PixelFormatInfo& about = info(picture.format.pixels);
  if (resize.is_identity(picture.format)) return {picture};
  if (about.is_fully_sampled()) return apply(resize, {picture});
  if (about.bits > 8 && fitting.resize_halfway) {
    return apply(resize, apply(converter, apply(*fitting.resize_halfway, {picture})));
  }
  if (about.bits == 8 && about.plane_count > 1) return resize_to_444(resize, picture);
  return apply(resize, apply(converter, {picture}));
}

/// The part of a tensor's rows that shows the picture.
struct Columns {
  int first;
  int count;
  int skipped;  ///< Of the picture's.
};

Columns columns_of(const Pass& pass, const Fitting& fitting) {
  const int width = extents_of(pass.output).width;
  const int left = fitting.left - pass.origin.x;
  const int first = std::clamp(left, 0, width);
  return {first, std::clamp(left + fitting.width, first, width) - first, first - left};
}

/// Calls `work` with the elements from one pixel of a channel to its next, as a constant.
template <class Work>
void with_step(int step, const Work& work) {
  if (step == 1) return work(std::integral_constant<int, 1>());
  if (step == 2) return work(std::integral_constant<int, 2>());
  work(std::integral_constant<int, 3>());
}

/// The bars before and after the `count` pixels from `first` on.
template <class Word>
void write_bars(Word bar, int first, int count, int width, Word* to, int step) {
  with_step(step, [=](auto known_step) {
    for (int x = 0; x < first; ++x) to[x * known_step] = bar;
    for (int x = first + count; x < width; ++x) to[x * known_step] = bar;
  });
}

template <class Word>
void look_up(const Word* table, const uint8_t* levels, int level_step, int count, Word* to,
             int step) {
  with_step(step, [=](auto known_step) {
#pragma GCC unroll 4
    for (ptrdiff_t x = 0; x < count; ++x) to[x * known_step] = table[levels[x * level_step]];
  });
}

}  // namespace

CpuPreprocess::CpuPreprocess(const Preparation& preparation)
    : preparation_(preparation), converter_(preparation.converter()) {
  const Pass& pass = preparation.pass();
  const kernel::Normalisation& normalisation = preparation.normalisation();
  for (int c = 0; c < extents_of(pass.output).channels; ++c) {
    colours_[c] = normalisation.colour_of(pass.origin.c + c);
    fills_[c] = preparation.fill(colours_[c]);
    for (int level = 0; level < 256; ++level) {
      tables_[c][level] =
          kernel::recode(normalisation.fp32_of(static_cast<float>(level), pass.origin.c + c),
                         pass.recodings.data(), static_cast<int>(pass.recodings.size()));
    }
  }
}

bool CpuPreprocess::makes_float_planes() const {
  const Pass& pass = preparation_.pass();
  return pass.output.layout == TensorLayout::ChannelsFirst && !pass.output.tiling &&
         pass.recodings.empty() && extents_of(pass.output).channels == 3;
}

CpuPreprocess::Mix CpuPreprocess::mix_for(const ImageFormat& pixels, const Fitting& fitting) const {
  if (pixels.pixels != PixelFormat::Yuv444p || pixels.transfer != ColorTransfer::Sdr ||
      !makes_float_planes()) {
    return std::nullopt;
  }
  const ops::cpu::Depth depth = ops::cpu::depth_of(pixels.pixels);
  const auto mix = ops::cpu::in_levels(ops::conversion(pixels, converter_->output_format(pixels)),
                                       depth, depth, 3);
  return can_mix_to_float_planes(mix, columns_of(preparation_.pass(), fitting).count)
             ? Mix(mix)
             : std::nullopt;
}

template <class Word>
void CpuPreprocess::store(const ImageView& pixels, const Mix& mix, const Fitting& fitting,
                          uint8_t* content) const {
  const Pass& pass = preparation_.pass();
  const kernel::TensorView to = view_of(pass.output, content);
  const int width = to.width.size;
  const int channels = to.channels.size;
  const int step = to.arrangement == kernel::Arrangement::ChannelsFirst ? 1 : channels;
  const int level_step = info(pixels.format.pixels).channels;
  const auto [first, inside, skipped] = columns_of(pass, fitting);
  const bool is_float_planes = makes_float_planes();
  const kernel::Normalisation& normalisation = preparation_.normalisation();

  Word tables[3][256];
  int samples[3];
  for (int c = 0; c < channels; ++c) {
    std::ranges::copy(tables_[c], tables[c]);
    samples[c] = pixels.format.pixels == PixelFormat::Bgr ? 2 - colours_[c] : colours_[c];
  }
  std::vector<Word> untiled(to.is_tiled() ? width * channels : 0);
  for (int y = 0; y < to.height.size; ++y) {
    const int row = y + pass.origin.y - fitting.top;
    const int count = row >= 0 && row < fitting.height ? inside : 0;
    Word* starts[3];
    std::array<FloatPlane, 3> planes{};
    for (int c = 0; c < channels; ++c) {
      Word* line = to.is_tiled() ? &untiled[c]
                                 : reinterpret_cast<Word*>(to.data + to.locate(0, y, 0, c).offset);
      write_bars(tables[c][fills_[c]], first, count, width, line, step);
      starts[c] = line + std::min(first, width - 1) * step;
      planes[samples[c]] = {reinterpret_cast<float*>(starts[c]), normalisation.gain[c],
                            normalisation.bias[c], y + 1 < to.height.size ? size_t(width) : 0};
    }
    if (count > 0 && mix) {
      ops::cpu::ChannelRows rows{};
      for (int c = 0; c < 3; ++c) rows[c] = pixels.planes[c].row(row) + skipped;
      mix_to_float_planes(*mix, rows, count, planes);
    } else if (count > 0) {
      const uint8_t* levels = pixels.planes[0].row(row) + skipped * level_step;
      if (!is_float_planes || !spread_to_float_planes(levels, count, planes)) {
        for (int c = 0; c < channels; ++c)
          look_up(tables[c], levels + samples[c], level_step, count, starts[c], step);
      }
    }
    if (to.is_tiled()) {
      write_block(to, {{.y = y}, width, channels}, reinterpret_cast<uint8_t*>(untiled.data()));
    }
  }
}

void CpuPreprocess::run(const ImageView& picture, const Fitting& fitting, uint8_t* content) const {
  Picture pixels = fitted(picture, fitting, *converter_);
  const Mix mix = mix_for(pixels.view.format, fitting);
  if (!mix) pixels = apply(*converter_, pixels);
  const TensorSpec& output = preparation_.pass().output;
  clear_padding(output, content);
  with_word(coding_of(output).element,
            [&](auto word) { store<decltype(word)>(pixels.view, mix, fitting, content); });
}

}  // namespace framelane::tensor
