// Any pixel format as a full-width row for each logical channel, and back.
#pragma once

#include "modules/image/ops/cpu/color_rows.h"

namespace framelane::ops::cpu {

/// Numbered rows of scratch memory, each with room for a padded row of 16-bit samples.
struct ScratchRows {
  uint8_t* data;
  size_t pitch;

  static size_t pitch_for(int width) { return padded(2 * static_cast<size_t>(width)); }
  uint8_t* operator[](int index) const { return data + index * pitch; }
};

/// Repeats subsampled chroma and demosaics Bayer. Grey appears as all three colour channels.
class RowReader {
 public:
  static constexpr int kScratchRows = 6;

  RowReader(const ImageView& image, ScratchRows scratch);

  /// Of the rows that read() returns.
  Depth depth() const { return depth_; }
  /// Rows are read in order from the top. The result lasts until the next call.
  ChannelRows read(int y);
  /// Instead of read(), for a subsampled format with several planes: chroma is not repeated.
  ChannelRows read_as_sampled(int y);

 private:
  ChannelRows read_interleaved(int y);
  ChannelRows read_subsampled(int y);
  ChannelRows read_paired(int y);
  ChannelRows read_bayer(int y);
  void repeat_chroma(const uint8_t* u, const uint8_t* v);

  const ImageView& image_;
  const PixelFormatInfo& about_;
  ScratchRows scratch_;
  Depth depth_;
};

/// Averages chroma for subsampled formats, and picks each site's channel for Bayer.
class RowWriter {
 public:
  static constexpr int kScratchRows = 10;

  RowWriter(const ImageView& image, ScratchRows scratch);

  /// Where row `y`'s channels are best put before write(); in the image itself when possible.
  WritableChannelRows buffers(int y) const;
  /// Rows are written in order from the top.
  void write(int y, ChannelRows rows);

 private:
  void write_subsampled(int y, const ChannelRows& rows);
  void write_paired(int y, const ChannelRows& rows);
  void write_bayer(int y, const ChannelRows& rows);
  void copy_row(const uint8_t* from, uint8_t* to) const;
  void average(const uint8_t* upper, const uint8_t* lower, uint8_t* out) const;

  const ImageView& image_;
  const PixelFormatInfo& about_;
  ScratchRows scratch_;
  Depth depth_;
};

}  // namespace framelane::ops::cpu
