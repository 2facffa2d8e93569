#include "picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <stdexcept>

// After <cstdio>, which it needs.
#include <jpeglib.h>

namespace framelane::bench {
namespace {

int mirror(int position, int size) {
  return position < size ? std::abs(position) : 2 * size - 2 - position;
}

uint8_t blurred_sample(const Picture& input, int x, int y, int channel) {
  constexpr std::array kWeights{1, 4, 6, 4, 1};
  int sum = 0;
  for (int j = 0; j < 5; ++j) {
    for (int i = 0; i < 5; ++i) {
      sum += kWeights[j] * kWeights[i] *
             input.at(mirror(x + i - 2, input.width), mirror(y + j - 2, input.height))[channel];
    }
  }
  return to_sample(sum / 256.0);
}

[[noreturn]] void throw_jpeg_message(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  throw std::runtime_error(message.data());
}

/// A libjpeg compressor or decompressor whose errors and warnings are exceptions.
template <class Codec>
struct Throwing : Codec {
  jpeg_error_mgr errors{};

  Throwing() : Codec{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = throw_jpeg_message;
    errors.output_message = throw_jpeg_message;
  }
  ~Throwing() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Codec*>(this))); }
};

}  // namespace

uint8_t to_sample(double value) {
  return static_cast<uint8_t>(std::lrint(std::clamp(value, 0.0, 255.0)));
}

Picture halve_blur_adjust(const Picture& input) {
  const Picture half = reduce(input, 2);
  Picture result{half.width, half.height};
  for (int y = 0; y < half.height; ++y) {
    for (int x = 0; x < half.width; ++x) {
      for (int c = 0; c < 3; ++c) {
        result.at(x, y)[c] = to_sample(blurred_sample(half, x, y, c) * 1.2 + 9);
      }
    }
  }
  return result;
}

Picture reduce(const Picture& input, int factor) {
  Picture output{input.width / factor, input.height / factor};
  for (int y = 0; y < output.height; ++y) {
    for (int x = 0; x < output.width; ++x) {
      for (int channel = 0; channel < 3; ++channel) {
        double sum = 0;
        for (int row = y * factor; row < (y + 1) * factor; ++row) {
          for (int tap = 0; tap < factor; ++tap) sum += input.at(x * factor + tap, row)[channel];
        }
        output.at(x, y)[channel] = to_sample(sum / (factor * factor));
      }
    }
  }
  return output;
}

double psnr(const Picture& a, const Picture& b) {
  if (a.width != b.width || a.height != b.height) return 0;
  double squares = 0;
  for (size_t i = 0; i < a.samples.size(); ++i) {
    const int difference = a.samples[i] - b.samples[i];
    squares += difference * difference;
  }
  return std::min(99.0, 10 * std::log10(255.0 * 255 * a.samples.size() / squares));
}

std::string encode_jpeg(const Picture& picture, int quality, bool gray) {
  Throwing<jpeg_compress_struct> codec;
  jpeg_create_compress(&codec);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &bytes, &size);
  codec.image_width = picture.width;
  codec.image_height = picture.height;
  codec.input_components = 3;
  codec.in_color_space = JCS_RGB;
  jpeg_set_defaults(&codec);
  if (gray) jpeg_set_colorspace(&codec, JCS_GRAYSCALE);
  jpeg_set_quality(&codec, quality, TRUE);
  jpeg_start_compress(&codec, TRUE);
  for (int y = 0; y < picture.height; ++y) {
    auto* row = const_cast<uint8_t*>(picture.at(0, y));
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, &std::free);
  return {bytes, bytes + size};
}

Picture decode_jpeg(const std::string& bytes) {
  Throwing<jpeg_decompress_struct> codec;
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&codec, TRUE);
  if (uint64_t{codec.image_width} * codec.image_height > 100'000'000) {
    throw std::runtime_error("it has more than 100 megapixels");
  }
  codec.out_color_space = JCS_RGB;
  jpeg_start_decompress(&codec);
  Picture picture{static_cast<int>(codec.output_width), static_cast<int>(codec.output_height)};
  for (int y = 0; y < picture.height; ++y) {
    uint8_t* row = picture.at(0, y);
    jpeg_read_scanlines(&codec, &row, 1);
  }
  return picture;
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, const std::string& bytes) {
  if (!std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes)).flush()) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

}  // namespace framelane::bench
