#pragma once

#include <cstdint>
#include <istream>
#include <stdexcept>
#include <vector>

#include "render/video_frame.h"

namespace framelane::y4m {

class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Header {
  render::VideoFrame format;  ///< With no planes.
  double frames_per_second = 25;
};

/// Reads a YUV4MPEG2 stream of 8-bit 4:2:0 frames. Anything else throws FormatError.
class Reader {
 public:
  /// Reads the header, and refuses a stream with no frame. `stream` must outlive the reader.
  explicit Reader(std::istream& stream);

  const Header& header() const { return header_; }
  /// Since the start or the last rewind.
  int64_t frames_read() const { return frames_read_; }
  bool at_end();

  /// The planes are valid until the next call.
  render::VideoFrame read();
  void rewind();

 private:
  std::istream& stream_;
  Header header_;
  std::streamoff first_frame_ = 0;
  int64_t frames_read_ = 0;
  std::vector<uint8_t> samples_;
};

}  // namespace framelane::y4m
