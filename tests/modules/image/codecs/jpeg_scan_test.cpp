// Framelane's Huffman decoder and inverse DCT against libjpeg's.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdio>  // Before libjpeg's headers, which need it.
#include <cstdlib>
#include <random>

#include <jpeglib.h>

#include "codec_support.h"
#include "plain_jpeg.h"

namespace framelane::testing {
namespace {

struct Sampling {
  int across = 1;
  int down = 1;
};

const std::vector<std::vector<Sampling>> kSamplings{
    {{1, 1}},         {{2, 2}},         {{1, 3}},         {{1, 1}, {}, {}},
    {{2, 1}, {}, {}}, {{1, 2}, {}, {}}, {{2, 2}, {}, {}}, {{4, 1}, {}, {}},
    {{4, 2}, {}, {}}, {{3, 2}, {}, {}}, {{}, {2, 2}, {}}, {{2, 2}, {2, 1}, {1, 2}}};

/// Of noise around grey. The strongest is black and white, which gives the largest coefficients.
File random_jpeg(const std::vector<Sampling>& components, std::mt19937& random) {
  const auto pick = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{};
  codec.err = jpeg_std_error(&errors);
  errors.emit_message = [](j_common_ptr, int) {};
  jpeg_create_compress(&codec);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &bytes, &size);
  codec.image_width = pick(1, 300);
  codec.image_height = pick(1, 50);
  codec.input_components = static_cast<int>(components.size());
  codec.in_color_space = components.size() == 1 ? JCS_GRAYSCALE : JCS_YCbCr;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, pick(0, 2) == 0 ? 100 : pick(1, 99), FALSE);
  codec.optimize_coding = pick(0, 1);
  codec.restart_interval = pick(0, 1) * pick(1, 20);
  for (size_t at = 0; at < components.size(); ++at) {
    codec.comp_info[at].h_samp_factor = components[at].across;
    codec.comp_info[at].v_samp_factor = components[at].down;
  }
  jpeg_start_compress(&codec, TRUE);
  const int strength = 1 << pick(2, 11);
  File samples(codec.image_width * components.size());
  while (codec.next_scanline < codec.image_height) {
    for (uint8_t& sample : samples) sample = std::clamp(128 + pick(-strength, strength), 0, 255);
    JSAMPROW row = samples.data();
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  File file(bytes, bytes + size);
  jpeg_destroy_compress(&codec);
  std::free(bytes);
  return file;
}

TEST(JpegScan, GivesLibjpegsSamplesAtEverySizeSamplingAndInstructionSet) {
  std::mt19937 random(1);
  for (size_t round = 0; round < 10 * kSamplings.size(); ++round) {
    const File file = random_jpeg(kSamplings[round % kSamplings.size()], random);
    EXPECT_FALSE(has_impossible_block(file));
    for (const int reduction : {1, 2, 3, 4, 8}) {
      const File expected = plain_jpeg_samples(file, reduction);
      const auto tolerated = [&](const ImageFormat&) { return reduction; };
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_TRUE(decode(file, {}, {.tolerated_reduction = tolerated}).bytes() == expected)
            << fmt::format("file {} at 1/{} on {}", round, reduction, hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(0);
      }
    }
  }
}

}  // namespace
}  // namespace framelane::testing
