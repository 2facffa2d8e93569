#include "modules/image/ops/cpu/recolor.h"

#include <cstring>

#include "modules/image/ops/cpu/row_io.h"
#include "modules/image/ops/cpu/tone_rows.h"
#include "modules/image/ops/cpu/yuv_rows.h"

namespace framelane::ops::cpu {
namespace {

/// Turns the rows of an HDR picture into R, G, B and any alpha of SDR, in kToneDepth.
class RowToneMapper {
 public:
  static constexpr int kScratchRows = 7;

  RowToneMapper(const ImageFormat& format, Depth depth, const ColorTransform& to_rgb,
                ScratchRows scratch)
      : format_(format),
        color_(in_levels(to_rgb, depth, kToneDepth, 3)),
        alpha_(in_levels({}, depth, kToneDepth, 1)),
        scratch_(scratch) {}

  ChannelRows map(const ChannelRows& rows) const {
    const ScratchRows& at = scratch_;
    mix_channels(color_, rows, format_.width, {at[4], at[5], at[6]});
    tone_map_rows(format_.transfer, {at[4], at[5], at[6]}, format_.width, {at[0], at[1], at[2]});
    if (info(format_.pixels).has_alpha()) {
      mix_channels(alpha_, {rows[3], rows[3], rows[3]}, format_.width, {at[3]});
    }
    return {at[0], at[1], at[2], at[3]};
  }

 private:
  ImageFormat format_;
  ChannelMix color_;
  ChannelMix alpha_;
  ScratchRows scratch_;
};

bool suits_yuv_rows(const PixelFormatInfo& from, const PixelFormatInfo& to, int width) {
  return from.planes[1].shift_x == 1 && from.bits == 8 && to.model == ColorModel::Rgb &&
         to.bits == 8 && width % 2 == 0 && width >= kNarrowestYuvRow;
}

bool is_420(const PixelFormatInfo& format) { return format.planes[1].shift_y == 1; }

/// Between 4:2:0 formats of one matrix, where chroma need not be repeated and averaged again.
void convert_as_sampled(RowReader& reader, const ColorTransform& diagonal, ScratchRows spare,
                        const ImageView& output) {
  const Depth depth = depth_of(output.format.pixels);
  const bool copies = reader.depth() == depth && diagonal.is_identity();
  std::array<ChannelMix, 3> mixes;
  for (int c = 0; c < 3; ++c) {
    ColorTransform own;
    own.m[0] = {diagonal.m[c][c], 0, 0, diagonal.m[c][3]};
    mixes[c] = in_levels(own, reader.depth(), depth, 1);
  }
  const auto carry = [&](int c, const ChannelRows& rows, size_t count, uint8_t* to) {
    if (copies) {
      std::memcpy(to, rows[c], count * depth.bytes);
    } else {
      mix_channels(mixes[c], {rows[c], rows[c], rows[c]}, count, {to});
    }
  };
  const bool interleaves = info(output.format.pixels).plane_count == 2;
  const int half_width = output.format.plane_width(1);
  for (int y = 0; y < output.format.height; ++y) {
    const ChannelRows rows = reader.read_as_sampled(y);
    carry(0, rows, output.format.width, output.planes[0].row(y));
    if (y % 2 == 1) continue;
    for (const int c : {1, 2}) {
      carry(c, rows, half_width, interleaves ? spare[c] : output.planes[c].row(y / 2));
    }
    if (interleaves) {
      merge_channels({spare[1], spare[2]}, half_width, 2, depth.bytes, output.planes[1].row(y / 2));
    }
  }
}

constexpr int kFirstWriterRow = 1 + RowReader::kScratchRows;
constexpr int kFirstToneRow = kFirstWriterRow + RowWriter::kScratchRows;
constexpr int kScratchRows = kFirstToneRow + RowToneMapper::kScratchRows;

}  // namespace

void recolor(const ImageView& input, const ColorTransform& transform, const Color& background,
             const ImageView& output, const std::optional<ColorTransform>& hdr_to_rgb) {
  const PixelFormatInfo& from = info(input.format.pixels);
  const PixelFormatInfo& to = info(output.format.pixels);
  const int width = input.format.width;
  const size_t pitch = ScratchRows::pitch_for(width);
  const ScratchRows memory{scratch<uint8_t>(pitch * kScratchRows), pitch};
  uint8_t* opaque = memory[0];
  std::memset(opaque, 0xFF, pitch);
  RowReader reader(input, {memory[1], pitch});
  if (!hdr_to_rgb && is_420(from) && is_420(to) && transform.is_diagonal()) {
    return convert_as_sampled(reader, transform, {memory[kFirstWriterRow], pitch}, output);
  }
  RowWriter writer(output, {memory[kFirstWriterRow], pitch});
  std::optional<RowToneMapper> tone;
  if (hdr_to_rgb) {
    tone.emplace(input.format, reader.depth(), *hdr_to_rgb,
                 ScratchRows{memory[kFirstToneRow], pitch});
  }

  ChannelMix color = in_levels(transform, tone ? kToneDepth : reader.depth(), depth_of(to.format),
                               std::min(to.channels, 3));
  const ChannelMix alpha = in_levels({}, color.from, color.to, 1);
  if (from.has_alpha() && !to.has_alpha()) {
    color.background.emplace();
    for (int c = 0; c < 3; ++c) (*color.background)[c] = background[c] * color.from.max;
  }
  if (!tone && suits_yuv_rows(from, to, width)) {
    for (int y = 0; y < input.format.height; ++y) {
      yuv_row_to_rgb(color, reader.read_as_sampled(y), width, to.format, output.planes[0].row(y));
    }
    return;
  }
  const bool only_repacks = color.from == color.to && !color.background && transform.is_identity();

  for (int y = 0; y < input.format.height; ++y) {
    ChannelRows rows = reader.read(y);
    if (tone) rows = tone->map(rows);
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
