// The Netpbm formats P1 to P6.
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "modules/image/codecs/codec.h"
#include "modules/image/codecs/pixels.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

bool is_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }
bool is_space(uint8_t byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

/// Reads the text parts of a file, which follow its two-byte signature.
class Scanner {
 public:
  explicit Scanner(const DecodeJob& job) : job_(job), rest_(job.file.subspan(2)) {}

  Bytes rest() const { return rest_; }

  /// A plain bitmap's samples need nothing between them.
  uint32_t digit() {
    skip_blanks();
    if (rest_.empty()) job_.throw_damaged("it ends early");
    if (!is_digit(rest_[0])) job_.throw_damaged("it has other text where a number belongs");
    return take() - '0';
  }

  uint32_t number() {
    uint64_t value = digit();
    while (!rest_.empty() && is_digit(rest_[0])) {
      value = std::min<uint64_t>(value * 10 + (take() - '0'), UINT32_MAX);
    }
    return value;
  }

  /// Passes the one white-space character that ends a header.
  void end_header() {
    skip_comment();
    if (rest_.empty() || !is_space(take())) job_.throw_damaged("its header does not end");
  }

 private:
  uint8_t take() {
    const uint8_t byte = rest_[0];
    rest_ = rest_.subspan(1);
    return byte;
  }

  void skip_comment() {
    if (!has_text(rest_, "#")) return;
    while (!rest_.empty() && rest_[0] != '\n' && rest_[0] != '\r') take();
  }

  void skip_blanks() {
    for (skip_comment(); !rest_.empty() && is_space(rest_[0]); skip_comment()) take();
  }

  const DecodeJob& job_;
  Bytes rest_;
};

struct Header {
  bool plain = false;
  bool bitmap = false;
  int channels = 1;
  size_t width = 0;
  size_t height = 0;
  uint32_t max_value = 1;

  /// Exact for binary files, and the least possible for plain ones.
  size_t row_bytes() const {
    if (bitmap && !plain) return bitmap_row_bytes(width);
    return width * channels * (max_value > 255 && !plain ? 2 : 1);
  }
};

Header read_header(const DecodeJob& job, Scanner& scanner) {
  const int kind = job.file[1] - '0';
  Header header{.plain = kind <= 3, .bitmap = kind % 3 == 1, .channels = kind % 3 == 0 ? 3 : 1};
  header.width = scanner.number();
  header.height = scanner.number();
  if (!header.bitmap) header.max_value = scanner.number();
  scanner.end_header();
  if (header.max_value < 1 || header.max_value > 65535) {
    job.throw_damaged(fmt::format("its largest value is {}, not 1 to 65535", header.max_value));
  }
  return header;
}

/// Fills `image` with `sample(y, index)`, stretched from `max_value` to the format's range.
template <class Sample, class Source>
void fill_samples(const ImageView& image, uint32_t max_value, const Source& sample) {
  constexpr uint32_t kFull = std::numeric_limits<Sample>::max();
  const size_t count = image.format.row_bytes(0) / sizeof(Sample);
  for (int y = 0; y < image.format.height; ++y) {
    auto* row = reinterpret_cast<Sample*>(image.planes[0].row(y));
    for (size_t i = 0; i < count; ++i) {
      const uint32_t value = std::min(sample(y, i), max_value);
      row[i] = max_value == kFull ? value : rescale(value, max_value, kFull);
    }
  }
}

void read_plain(const Header& header, Scanner& scanner, const ImageView& image) {
  const auto sample = [&](int, size_t) -> uint32_t {
    return header.bitmap ? scanner.digit() == 0 : scanner.number();
  };
  if (header.max_value > 255) return fill_samples<uint16_t>(image, header.max_value, sample);
  fill_samples<uint8_t>(image, header.max_value, sample);
}

void read_binary(const Header& header, const uint8_t* data, const ImageView& image) {
  const size_t stride = header.row_bytes();
  if (header.bitmap) {
    unpack_bitmap(data, SetBit::Black, image);
  } else if (header.max_value == 255) {
    for (int y = 0; y < image.format.height; ++y) {
      std::copy_n(data + y * stride, stride, image.planes[0].row(y));
    }
  } else if (header.max_value < 255) {
    fill_samples<uint8_t>(image, header.max_value,
                          [=](int y, size_t i) -> uint32_t { return data[y * stride + i]; });
  } else {
    fill_samples<uint16_t>(image, header.max_value, [=](int y, size_t i) -> uint32_t {
      return data[y * stride + 2 * i] << 8 | data[y * stride + 2 * i + 1];
    });
  }
}

void write_header(const EncodeJob& job, int kind, std::string_view max_value_line) {
  job.lose_resolution();
  job.lose_exif();
  job.lose_color_and_xmp();
  job.output.append(bytes_of(fmt::format("P{}\n{} {}\n{}", kind, job.image.format.width,
                                         job.image.format.height, max_value_line)));
}

}  // namespace

void decode_pnm(DecodeJob& job) {
  Scanner scanner(job);
  const Header header = read_header(job, scanner);
  const auto width = static_cast<int64_t>(header.width);
  const auto height = static_cast<int64_t>(header.height);
  check_pixel_limit(width, height, job.options.max_pixels);
  if (scanner.rest().size() < header.row_bytes() * header.height)
    job.throw_damaged("it ends early");
  const ImageView image = job.allocate(
      decoded_format(header.channels == 3, false, header.max_value > 255), width, height);
  if (header.bitmap) job.metadata.stored_as = StoredAs::Bilevel;
  if (header.plain) return read_plain(header, scanner, image);
  read_binary(header, scanner.rest().data(), image);
}

void encode_pnm(const EncodeJob& job) {
  if (job.bitmap != nullptr) return encode_pbm(job);
  const PixelFormatInfo& pixels = info(job.image.format.pixels);
  write_header(job, pixels.channels == 1 ? 5 : 6, pixels.bits == 8 ? "255\n" : "65535\n");
  std::vector<uint8_t> big_endian(job.image.format.row_bytes(0));
  for (int y = 0; y < job.image.format.height; ++y) {
    const uint8_t* row = job.image.planes[0].row(y);
    if (pixels.bits == 16) {
      const auto* samples = reinterpret_cast<const uint16_t*>(row);
      for (size_t i = 0; i < big_endian.size() / 2; ++i) {
        big_endian[2 * i] = samples[i] >> 8;
        big_endian[2 * i + 1] = samples[i] & 0xFF;
      }
      row = big_endian.data();
    }
    job.output.append({row, big_endian.size()});
  }
}

void encode_pbm(const EncodeJob& job) {
  write_header(job, 4, "");
  if (job.bitmap != nullptr) return job.output.append(job.bitmap->bytes());
  job.output.append(threshold_to_bitmap(job.image).bytes());
}

}  // namespace framelane::codecs
