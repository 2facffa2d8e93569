#include "plain_jpeg.h"

#include <cmath>
#include <cstdio>  // Before libjpeg's headers, which need it.

#include <jpeglib.h>

#include "modules/image/codecs/codec.h"

namespace framelane::testing {
namespace {

/// Whether libjpeg gets through the header, and then through `read`.
template <class Read>
bool read_with_libjpeg(std::span<const uint8_t> file, const Read& read) {
  std::jmp_buf failure;
  jpeg_error_mgr errors{};
  jpeg_decompress_struct codec{};
  codec.err = jpeg_std_error(&errors);
  codec.client_data = &failure;
  errors.emit_message = [](j_common_ptr, int) {};
  errors.error_exit = [](j_common_ptr failed) {
    std::longjmp(*static_cast<std::jmp_buf*>(failed->client_data), 1);
  };
  const bool is_whole = codecs::completes(failure, [&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file.data(), file.size());
    jpeg_read_header(&codec, TRUE);
    read(codec);
  });
  jpeg_destroy_decompress(&codec);
  return is_whole;
}

bool is_impossible(const JBLOCK& block, const JQUANT_TBL& table) {
  constexpr double kLargestNorm = 2000;
  double energy = 0;
  for (int at = 0; at < DCTSIZE2; ++at) energy += std::pow(block[at] * table.quantval[at], 2);
  return std::sqrt(energy) > kLargestNorm;
}

}  // namespace

std::vector<uint8_t> plain_jpeg_samples(std::span<const uint8_t> file, int reduction) {
  std::vector<uint8_t> samples;
  const bool is_whole = read_with_libjpeg(file, [&](jpeg_decompress_struct& codec) {
    codec.scale_denom = reduction;
    jpeg_start_decompress(&codec);
    const size_t row_bytes = size_t{codec.output_width} * codec.output_components;
    samples.resize(row_bytes * codec.output_height);
    while (codec.output_scanline < codec.output_height) {
      JSAMPROW row = &samples[row_bytes * codec.output_scanline];
      jpeg_read_scanlines(&codec, &row, 1);
    }
  });
  return is_whole ? samples : std::vector<uint8_t>();
}

bool has_impossible_block(std::span<const uint8_t> file) {
  bool found = false;
  read_with_libjpeg(file, [&](jpeg_decompress_struct& codec) {
    // Only the first scan is read, and damage after it must not end the search.
    codec.buffered_image = TRUE;
    jpeg_start_decompress(&codec);
    while (jpeg_consume_input(&codec) == JPEG_ROW_COMPLETED) continue;
    const jvirt_barray_ptr* planes = jpeg_read_coefficients(&codec);
    for (const auto* component : std::span(codec.cur_comp_info, codec.comps_in_scan)) {
      for (JDIMENSION y = 0; y < component->height_in_blocks; ++y) {
        JBLOCKROW row =
            *codec.mem->access_virt_barray(reinterpret_cast<j_common_ptr>(&codec),
                                           planes[component->component_index], y, 1, FALSE);
        for (const JBLOCK& block : std::span(row, component->width_in_blocks)) {
          found = found || is_impossible(block, *component->quant_table);
        }
      }
    }
  });
  return found;
}

}  // namespace framelane::testing
