#include "modules/image/ops/cpu/recolor.h"

#include <cstring>

#include "modules/image/ops/cpu/row_io.h"

namespace framelane::ops::cpu {
namespace {

ChannelMix in_levels(const ColorTransform& transform, Depth from, Depth to, int outputs) {
  ChannelMix mix{.from = from, .to = to, .outputs = outputs};
  for (int row = 0; row < 3; ++row) {
    for (int c = 0; c < 3; ++c) mix.matrix[row][c] = transform.m[row][c] * to.max / from.max;
    mix.matrix[row][3] = transform.m[row][3] * to.max;
  }
  return mix;
}

}  // namespace

void recolor(const ImageView& input, const ColorTransform& transform, const Color& background,
             const ImageView& output) {
  const PixelFormatInfo& from = info(input.format.pixels);
  const PixelFormatInfo& to = info(output.format.pixels);
  const int width = input.format.width;
  const size_t pitch = ScratchRows::pitch_for(width);
  const ScratchRows memory{
      scratch<uint8_t>(pitch * (1 + RowReader::kScratchRows + RowWriter::kScratchRows)), pitch};
  uint8_t* opaque = memory[0];
  std::memset(opaque, 0xFF, pitch);
  RowReader reader(input, {memory[1], pitch});
  RowWriter writer(output, {memory[1 + RowReader::kScratchRows], pitch});

  ChannelMix color =
      in_levels(transform, reader.depth(), depth_of(to.format), std::min(to.channels, 3));
  const ChannelMix alpha = in_levels({}, color.from, color.to, 1);
  if (from.has_alpha() && !to.has_alpha()) {
    color.background.emplace();
    for (int c = 0; c < 3; ++c) (*color.background)[c] = background[c] * color.from.max;
  }
  const bool only_repacks = color.from == color.to && !color.background && transform.is_identity();

  for (int y = 0; y < input.format.height; ++y) {
    ChannelRows rows = reader.read(y);
    if (!only_repacks) {
      const WritableChannelRows mixed = writer.buffers(y);
      mix_channels(color, rows, width, mixed);
      if (from.has_alpha() && to.has_alpha()) {
        mix_channels(alpha, {rows[3], rows[3], rows[3]}, width, {mixed[3]});
      }
      std::copy(mixed.begin(), mixed.end(), rows.begin());
    }
    if (!from.has_alpha()) rows[3] = opaque;
    writer.write(y, rows);
  }
}

}  // namespace framelane::ops::cpu
