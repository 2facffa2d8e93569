#include "y4m_reader.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace framelane::y4m {
namespace {

using render::ChromaPosition;

constexpr size_t kLongestLine = 4096;
constexpr int kLongestSide = 16384;

/// Stops after a newline, which it keeps, at the end of the stream, or when the line is too long.
std::string read_line(std::istream& stream) {
  std::string line;
  char next = 0;
  while (next != '\n' && line.size() < kLongestLine && stream.get(next)) line += next;
  return line;
}

/// Returns how many there were. `to` grows as they come, so a header alone takes little memory.
ptrdiff_t read_bytes(std::istream& stream, ptrdiff_t size, std::vector<uint8_t>& to) {
  constexpr ptrdiff_t kFirstPiece = ptrdiff_t{1} << 16;
  ptrdiff_t count = 0;
  while (count < size && stream) {
    to.resize(std::min(size, std::max({std::ssize(to), 2 * count, kFirstPiece})));
    count += stream.read(reinterpret_cast<char*>(&to[count]), std::ssize(to) - count).gcount();
  }
  return count;
}

bool starts_with_word(std::string_view line, std::string_view word) {
  return line.substr(0, line.find_first_of(" \n")) == word;
}

[[noreturn]] void refuse(std::string_view tag, const std::string& expected) {
  std::string shown(tag.substr(0, 40));
  std::ranges::replace_if(
      shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  throw FormatError("the header has '" + shown + "'; expected " + expected);
}

std::optional<int> parse_count(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < 0) return std::nullopt;
  return value;
}

int parse_side(std::string_view tag) {
  const int side = parse_count(tag.substr(1)).value_or(0);
  if (side < 1 || side > kLongestSide) refuse(tag, "1 to " + std::to_string(kLongestSide));
  return side;
}

/// A ratio of 0:0 means that it is not known.
double parse_ratio(std::string_view tag, double if_unknown) {
  const size_t colon = tag.find(':');
  if (colon != std::string_view::npos) {
    const int over = parse_count(tag.substr(1, colon - 1)).value_or(-1);
    const int under = parse_count(tag.substr(colon + 1)).value_or(-1);
    if (over == 0 && under == 0) return if_unknown;
    if (over > 0 && under > 0) return static_cast<double>(over) / under;
  }
  refuse(tag, "two whole numbers above zero, as in " + std::string(1, tag[0]) + "4:3");
}

ChromaPosition parse_sampling(std::string_view tag) {
  if (tag == "C420jpeg" || tag == "C420") return ChromaPosition::Center;
  if (tag == "C420mpeg2") return ChromaPosition::Left;
  if (tag == "C420paldv") return ChromaPosition::TopLeft;
  refuse(tag,
         "8-bit 4:2:0 (C420jpeg, C420mpeg2, C420paldv or C420). "
         "Convert it with: ffmpeg -i IN -pix_fmt yuv420p OUT.y4m");
}

render::Range parse_range(std::string_view tag) {
  if (tag == "XCOLORRANGE=FULL") return render::Range::Full;
  if (tag == "XCOLORRANGE=LIMITED") return render::Range::Limited;
  refuse(tag, "FULL or LIMITED");
}

/// Interlacing (I) and tags of other programs are passed over.
void apply_tag(std::string_view tag, Header& header) {
  render::VideoFrame& format = header.format;
  if (tag.starts_with('W')) format.size.width = parse_side(tag);
  if (tag.starts_with('H')) format.size.height = parse_side(tag);
  if (tag.starts_with('F')) header.frames_per_second = parse_ratio(tag, Header().frames_per_second);
  if (tag.starts_with('A')) format.pixel_aspect = parse_ratio(tag, 1);
  if (tag.starts_with('C')) format.chroma = parse_sampling(tag);
  if (tag.starts_with("XCOLORRANGE=")) format.range = parse_range(tag);
}

Header parse_header(std::string_view line) {
  if (!starts_with_word(line, "YUV4MPEG2")) {
    throw FormatError(
        "this is not a Y4M file, as it does not begin with YUV4MPEG2. "
        "Convert it with: ffmpeg -i IN -pix_fmt yuv420p OUT.y4m");
  }
  if (!line.ends_with('\n')) {
    throw FormatError("the header is cut short, or is over " + std::to_string(kLongestLine) +
                      " bytes long");
  }
  Header header{
      .format = {.layout = render::PixelLayout::Yuv420p, .chroma = ChromaPosition::Center}};
  for (size_t start = line.find_first_of(" \n") + 1; start < line.size();) {
    const size_t end = line.find_first_of(" \n", start);
    apply_tag(line.substr(start, end - start), header);
    start = end + 1;
  }
  const render::Size size = header.format.size;
  if (size.width == 0 || size.height == 0) {
    throw FormatError("the header must give the width (W) and the height (H)");
  }
  // Y4M has no tag for the matrix.
  const bool high_definition = size.width >= 1280 || size.height > 576;
  header.format.matrix = high_definition ? render::Matrix::Bt709 : render::Matrix::Bt601;
  return header;
}

}  // namespace

Reader::Reader(std::istream& stream) : stream_(stream) {
  const std::string line = read_line(stream_);
  header_ = parse_header(line);
  first_frame_ = std::ssize(line);
  if (at_end()) throw FormatError("there is a header but no frame");
}

bool Reader::at_end() {
  const bool nothing_left = stream_.peek() == std::istream::traits_type::eof();
  if (stream_.bad()) throw FormatError("it cannot be read any further");
  return nothing_left;
}

render::VideoFrame Reader::read() {
  const std::string name = "frame " + std::to_string(frames_read_ + 1);
  const std::string line = read_line(stream_);
  if (stream_.eof()) throw FormatError(name + " is cut short in its FRAME line");
  if (!starts_with_word(line, "FRAME") || !line.ends_with('\n')) {
    throw FormatError(name + " does not begin with a FRAME line; is the header's size right?");
  }

  render::VideoFrame frame = header_.format;
  const ptrdiff_t width = frame.size.width;
  const ptrdiff_t chroma_width = (width + 1) / 2;
  const ptrdiff_t luma_bytes = width * frame.size.height;
  const ptrdiff_t chroma_bytes = chroma_width * ((frame.size.height + 1) / 2);
  const ptrdiff_t size = luma_bytes + 2 * chroma_bytes;
  if (const ptrdiff_t count = read_bytes(stream_, size, samples_); count < size) {
    throw FormatError(name + " is cut short: it has " + std::to_string(count) + " of " +
                      std::to_string(size) + " bytes");
  }
  frame.planes = {{{samples_.data(), width},
                   {samples_.data() + luma_bytes, chroma_width},
                   {samples_.data() + luma_bytes + chroma_bytes, chroma_width}}};
  ++frames_read_;
  return frame;
}

void Reader::rewind() {
  stream_.clear();
  if (!stream_.seekg(first_frame_)) throw FormatError("it cannot be read again from the start");
  frames_read_ = 0;
}

}  // namespace framelane::y4m
