// Images with guarded edges, and a short way to run an operation on them.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "framelane/registry.h"

namespace framelane::testing {

/// Each row has `padding` guard bytes after it. With none, a plane is exactly one allocation, so a
/// sanitizer sees any stray read.
class TestImage {
 public:
  explicit TestImage(const ImageFormat& format, int padding = 0)
      : format_(format), padding_(padding), planes_(info(format.pixels).plane_count) {
    for (size_t plane = 0; plane < planes_.size(); ++plane) {
      planes_[plane].assign(stride(plane) * format.plane_height(plane), kGuard);
    }
  }

  /// `samples` are levels, plane after plane, repeated as often as needed.
  static TestImage of(const ImageFormat& format, const std::vector<int>& samples, int padding = 0) {
    TestImage image(format, padding);
    size_t next = 0;
    image.for_each_sample([&](const uint8_t* at) {
      const uint16_t stored = samples[next++ % samples.size()] << image.shift();
      auto* writable = const_cast<uint8_t*>(at);
      if (image.bytes() == 1) *writable = stored;
      if (image.bytes() == 2) std::memcpy(writable, &stored, 2);
    });
    return image;
  }

  static TestImage noise(const ImageFormat& format, std::mt19937& random, int padding = 0) {
    std::vector<int> samples(format.packed_bytes());
    for (int& sample : samples) sample = random() % (1 << info(format.pixels).bits);
    return of(format, samples, padding);
  }

  const ImageFormat& format() const { return format_; }

  ImageView view() const {
    ImageView view{format_};
    for (size_t plane = 0; plane < planes_.size(); ++plane) {
      view.planes[plane] = {const_cast<uint8_t*>(planes_[plane].data()), stride(plane)};
    }
    return view;
  }

  /// As of() takes them. A sample whose unused bits are not zero is -1.
  std::vector<int> samples() const {
    std::vector<int> levels;
    const int unused_bits = shift();
    const bool wide = bytes() == 2;
    for_each_sample([&](const uint8_t* at) {
      uint16_t stored = *at;
      if (wide) std::memcpy(&stored, at, 2);
      levels.push_back(stored % (1 << unused_bits) == 0 ? stored >> unused_bits : -1);
    });
    return levels;
  }

  bool guards_intact() const {
    for (size_t plane = 0; plane < planes_.size(); ++plane) {
      for (int y = 1; y <= format_.plane_height(plane); ++y) {
        const uint8_t* end = planes_[plane].data() + y * stride(plane);
        if (std::count(end - padding_, end, kGuard) != padding_) return false;
      }
    }
    return true;
  }

 private:
  static constexpr uint8_t kGuard = 0xA5;

  int bytes() const { return info(format_.pixels).sample_bytes(); }
  int shift() const { return info(format_.pixels).unused_low_bits; }
  ptrdiff_t stride(int plane) const { return format_.row_bytes(plane) + padding_; }

  template <class Visit>
  void for_each_sample(const Visit& visit) const {
    const int step = bytes();
    for (size_t plane = 0; plane < planes_.size(); ++plane) {
      const size_t length = format_.row_bytes(plane);
      for (int y = 0; y < format_.plane_height(plane); ++y) {
        const uint8_t* row = planes_[plane].data() + y * stride(plane);
        for (size_t i = 0; i < length; i += step) visit(row + i);
      }
    }
  }

  ImageFormat format_;
  int padding_;
  std::vector<std::vector<uint8_t>> planes_;
};

/// `line` is a type and its properties, such as `Resize width=5 height=4`.
inline std::shared_ptr<const ImageOperation> operation(const std::string& line) {
  std::istringstream words(line);
  std::string word;
  words >> word;
  const ModuleSchema* schema = Registry::shared().find(word);
  if (schema == nullptr) throw std::logic_error("there is no module " + word);
  Properties given;
  while (words >> word) given.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  return schema->create_operation(schema->complete(given));
}

inline TestImage run(const std::string& line, const TestImage& input, int padding = 0) {
  const auto made = operation(line);
  TestImage output(made->output_format(input.format()), padding);
  made->run(input.view(), output.view());
  return output;
}

inline int largest_difference(const TestImage& a, const TestImage& b) {
  EXPECT_EQ(to_string(a.format()), to_string(b.format()));
  const std::vector<int> first = a.samples();
  const std::vector<int> second = b.samples();
  int largest = 0;
  for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    largest = std::max(largest, std::abs(first[i] - second[i]));
  }
  return largest;
}

}  // namespace framelane::testing
