#include "modules/image/ops/cpu/row_io.h"

#include <cstring>

#include "modules/image/ops/cpu/filter_rows.h"

namespace framelane::ops::cpu {
namespace {

/// Subsampled has its chroma apart from its luma; Paired is YUYV and UYVY.
enum class Packing { Planar, Interleaved, Subsampled, Paired, Bayer };

Packing packing_of(const PixelFormatInfo& about) {
  if (about.model == ColorModel::Bayer) return Packing::Bayer;
  if (about.model == ColorModel::Rgb) return Packing::Interleaved;
  if (about.is_fully_sampled()) return Packing::Planar;
  return about.plane_count == 1 ? Packing::Paired : Packing::Subsampled;
}

/// The channel that a Bayer format samples at (x, y).
int bayer_channel(PixelFormat format, int x, int y) {
  const bool red_in_odd_columns =
      format == PixelFormat::BayerBggr || format == PixelFormat::BayerGrbg;
  const bool red_in_odd_rows = format == PixelFormat::BayerBggr || format == PixelFormat::BayerGbrg;
  return ((x & 1) ^ red_in_odd_columns) + ((y & 1) ^ red_in_odd_rows);
}

/// Demosaiced samples are in quarters of a level, so nothing is rounded.
constexpr Depth kDemosaicedDepth{.bytes = 2, .max = 4 * 255};

// The uses of scratch rows. Those below are the channels, for the writer in two alternating sets.
constexpr int kReaderHalfU = 4;
constexpr int kReaderHalfV = 5;
constexpr int kWriterHalfU = 8;
constexpr int kWriterHalfV = 9;

size_t half_width(const ImageView& image) { return (image.format.width + 1) / 2; }

}  // namespace

RowReader::RowReader(const ImageView& image, ScratchRows scratch)
    : image_(image),
      about_(info(image.format.pixels)),
      scratch_(scratch),
      depth_(about_.model == ColorModel::Bayer ? kDemosaicedDepth : depth_of(about_.format)) {}

ChannelRows RowReader::read(int y) {
  switch (packing_of(about_)) {
    case Packing::Interleaved:
      return read_interleaved(y);
    case Packing::Subsampled:
      return read_subsampled(y);
    case Packing::Paired:
      return read_paired(y);
    case Packing::Bayer:
      return read_bayer(y);
    case Packing::Planar:
      break;
  }
  ChannelRows rows{};
  for (int c = 0; c < 3; ++c) rows[c] = image_.planes[c < about_.plane_count ? c : 0].row(y);
  return rows;
}

ChannelRows RowReader::read_interleaved(int y) {
  WritableChannelRows stored{scratch_[0], scratch_[1], scratch_[2], scratch_[3]};
  if (stores_blue_first(about_.format)) std::swap(stored[0], stored[2]);
  split_channels(image_.planes[0].row(y), image_.format.width, about_.channels, depth_.bytes,
                 stored);
  return {scratch_[0], scratch_[1], scratch_[2], scratch_[3]};
}

ChannelRows RowReader::read_as_sampled(int y) {
  const auto& planes = image_.planes;
  const int shift = about_.planes[1].shift_y;
  if (about_.plane_count == 3) {
    return {planes[0].row(y), planes[1].row(y >> shift), planes[2].row(y >> shift)};
  }
  if ((y & shift) == 0) {
    split_channels(planes[1].row(y >> shift), half_width(image_), 2, depth_.bytes,
                   {scratch_[kReaderHalfU], scratch_[kReaderHalfV]});
  }
  return {planes[0].row(y), scratch_[kReaderHalfU], scratch_[kReaderHalfV]};
}

ChannelRows RowReader::read_subsampled(int y) {
  const ChannelRows rows = read_as_sampled(y);
  if ((y & about_.planes[1].shift_y) == 0) repeat_chroma(rows[1], rows[2]);
  return {rows[0], scratch_[1], scratch_[2]};
}

ChannelRows RowReader::read_paired(int y) {
  uint8_t* chroma = scratch_[3];
  WritableChannelRows stored{scratch_[0], chroma};
  if (about_.format == PixelFormat::Uyvy) std::swap(stored[0], stored[1]);
  split_channels(image_.planes[0].row(y), 2 * half_width(image_), 2, 1, stored);
  split_channels(chroma, half_width(image_), 2, 1,
                 {scratch_[kReaderHalfU], scratch_[kReaderHalfV]});
  repeat_chroma(scratch_[kReaderHalfU], scratch_[kReaderHalfV]);
  return {scratch_[0], scratch_[1], scratch_[2]};
}

ChannelRows RowReader::read_bayer(int y) {
  constexpr auto mirror = kernel::apply_border<kernel::Border::Mirror>;
  const int width = image_.format.width;
  const uint8_t* above = image_.planes[0].row(mirror(y - 1, image_.format.height));
  const uint8_t* here = image_.planes[0].row(y);
  const uint8_t* below = image_.planes[0].row(mirror(y + 1, image_.format.height));

  // Beside green, a row samples either red or blue: its own colour.
  const int first_own = bayer_channel(about_.format, 0, y) == 1 ? 1 : 0;
  const int own_channel = bayer_channel(about_.format, first_own, y);
  auto* own = reinterpret_cast<uint16_t*>(scratch_[own_channel]);
  auto* green = reinterpret_cast<uint16_t*>(scratch_[1]);
  auto* other = reinterpret_cast<uint16_t*>(scratch_[2 - own_channel]);
  for (int x = 0; x < width; ++x) {
    const int left = x > 0 ? x - 1 : mirror(-1, width);
    const int right = x + 1 < width ? x + 1 : mirror(width, width);
    const int across = here[left] + here[right];
    const int down = above[x] + below[x];
    if (x % 2 == first_own) {
      own[x] = 4 * here[x];
      green[x] = across + down;
      other[x] = above[left] + above[right] + below[left] + below[right];
    } else {
      own[x] = 2 * across;
      green[x] = 4 * here[x];
      other[x] = 2 * down;
    }
  }
  return {scratch_[0], scratch_[1], scratch_[2]};
}

void RowReader::repeat_chroma(const uint8_t* u, const uint8_t* v) {
  merge_channels({u, u}, half_width(image_), 2, depth_.bytes, scratch_[1]);
  merge_channels({v, v}, half_width(image_), 2, depth_.bytes, scratch_[2]);
}

RowWriter::RowWriter(const ImageView& image, ScratchRows scratch)
    : image_(image),
      about_(info(image.format.pixels)),
      scratch_(scratch),
      depth_(depth_of(about_.format)) {}

WritableChannelRows RowWriter::buffers(int y) const {
  const Packing packing = packing_of(about_);
  const int set = packing == Packing::Subsampled ? 4 * (y % 2) : 0;
  WritableChannelRows rows{scratch_[set], scratch_[set + 1], scratch_[set + 2], scratch_[set + 3]};
  if (packing == Packing::Subsampled) rows[0] = image_.planes[0].row(y);
  if (packing == Packing::Planar) {
    for (int c = 0; c < about_.plane_count; ++c) rows[c] = image_.planes[c].row(y);
  }
  return rows;
}

void RowWriter::write(int y, ChannelRows rows) {
  switch (packing_of(about_)) {
    case Packing::Planar:
      for (int c = 0; c < about_.plane_count; ++c) copy_row(rows[c], image_.planes[c].row(y));
      return;
    case Packing::Interleaved:
      if (stores_blue_first(about_.format)) std::swap(rows[0], rows[2]);
      return merge_channels(rows, image_.format.width, about_.channels, depth_.bytes,
                            image_.planes[0].row(y));
    case Packing::Subsampled:
      return write_subsampled(y, rows);
    case Packing::Paired:
      return write_paired(y, rows);
    case Packing::Bayer:
      return write_bayer(y, rows);
  }
}

void RowWriter::write_subsampled(int y, const ChannelRows& rows) {
  copy_row(rows[0], image_.planes[0].row(y));
  if (about_.planes[1].shift_y == 0) {
    for (const int c : {1, 2}) average(rows[c], rows[c], image_.planes[c].row(y));
    return;
  }
  const WritableChannelRows upper = buffers(y - y % 2);
  if (y % 2 == 0) {
    copy_row(rows[1], upper[1]);
    copy_row(rows[2], upper[2]);
    if (y + 1 < image_.format.height) return;
  }
  const bool planar = about_.plane_count == 3;
  uint8_t* u = planar ? image_.planes[1].row(y / 2) : scratch_[kWriterHalfU];
  uint8_t* v = planar ? image_.planes[2].row(y / 2) : scratch_[kWriterHalfV];
  average(upper[1], rows[1], u);
  average(upper[2], rows[2], v);
  if (!planar) {
    merge_channels({u, v}, half_width(image_), 2, depth_.bytes, image_.planes[1].row(y / 2));
  }
}

void RowWriter::write_paired(int y, const ChannelRows& rows) {
  uint8_t* luma = scratch_[0];
  uint8_t* chroma = scratch_[3];
  copy_row(rows[0], luma);
  luma[image_.format.width] = luma[image_.format.width - 1];
  average(rows[1], rows[1], scratch_[kWriterHalfU]);
  average(rows[2], rows[2], scratch_[kWriterHalfV]);
  merge_channels({scratch_[kWriterHalfU], scratch_[kWriterHalfV]}, half_width(image_), 2, 1,
                 chroma);
  ChannelRows stored{luma, chroma};
  if (about_.format == PixelFormat::Uyvy) std::swap(stored[0], stored[1]);
  merge_channels(stored, 2 * half_width(image_), 2, 1, image_.planes[0].row(y));
}

void RowWriter::write_bayer(int y, const ChannelRows& rows) {
  uint8_t* out = image_.planes[0].row(y);
  const int width = image_.format.width;
  for (const int first : {0, 1}) {
    const uint8_t* channel = rows[bayer_channel(about_.format, first, y)];
    for (int x = first; x < width; x += 2) out[x] = channel[x];
  }
}

void RowWriter::copy_row(const uint8_t* from, uint8_t* to) const {
  if (from != to) std::memcpy(to, from, static_cast<size_t>(image_.format.width) * depth_.bytes);
}

void RowWriter::average(const uint8_t* upper, const uint8_t* lower, uint8_t* out) const {
  const size_t pairs = image_.format.width / 2;
  halve_rows(upper, lower, pairs, 1, depth_, out);
  if (image_.format.width % 2 == 0) return;
  // The last column stands alone, so its two samples serve as both rows of a block.
  alignas(uint16_t) uint8_t column[4];
  std::memcpy(column, upper + 2 * pairs * depth_.bytes, depth_.bytes);
  std::memcpy(column + depth_.bytes, lower + 2 * pairs * depth_.bytes, depth_.bytes);
  halve_rows(column, column, 1, 1, depth_, out + pairs * depth_.bytes);
}

}  // namespace framelane::ops::cpu
