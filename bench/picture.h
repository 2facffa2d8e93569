// Plain loops that define the right answer. They share no code with the engine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace framelane::bench {

/// Packed 8-bit RGB.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> samples = std::vector<uint8_t>(size_t{3} * width * height);

  uint8_t* at(int x, int y) { return &samples[(size_t{1} * y * width + x) * 3]; }
  const uint8_t* at(int x, int y) const { return &samples[(size_t{1} * y * width + x) * 3]; }
};

inline constexpr double kLeastPsnr = 35;

/// Rounds and clamps.
uint8_t to_sample(double value);

/// The 2x2 mean, a 5x5 binomial blur with a mirrored border, then gain 1.2 and bias 9. Each side
/// is even and at least 6.
Picture halve_blur_adjust(const Picture& input);
/// The mean of each `factor` by `factor` block. Pixels that fill no block are left out.
Picture reduce(const Picture& input, int factor);
/// In decibels: at most 99, and 0 when the sizes differ.
double psnr(const Picture& a, const Picture& b);

/// 4:2:0, or one channel if `gray`.
std::string encode_jpeg(const Picture& picture, int quality = 90, bool gray = false);
/// Throws for anything but an undamaged JPEG of at most 100 megapixels.
Picture decode_jpeg(const std::string& bytes);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& bytes);

}  // namespace framelane::bench
