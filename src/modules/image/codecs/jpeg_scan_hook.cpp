#include "modules/image/codecs/jpeg_scan_hook.h"

#if __has_include(<jpegint.h>)

#include <bit>
#include <cstdio>  // Before libjpeg's headers, which need it.

#define JPEG_INTERNALS
#include <jpeglib.h>

#include "modules/image/codecs/jpeg_huffman.h"
#include "modules/image/codecs/jpeg_idct.h"

namespace framelane::codecs {
namespace {

/// A stretch of this many minimum coded units fills whole groups.
constexpr size_t kStretch = BlockGroup::kBlocks;

const HuffmanTable* arrange(const JHUFF_TBL& table, bool dc, std::unique_ptr<HuffmanTable>& slot) {
  if (!slot)
    slot = std::make_unique<HuffmanTable>(std::span(table.bits).last<16>(), table.huffval, dc);
  return slot.get();
}

size_t block_side(const jpeg_component_info& component) {
#if JPEG_LIB_VERSION >= 70
  return component.DCT_h_scaled_size;
#else
  return component.DCT_scaled_size;
#endif
}

/// A component's part of a stretch.
class ComponentStretch {
 public:
  explicit ComponentStretch(const jpeg_component_info& component)
      : component_(component),
        transform_(component.quant_table->quantval, block_side(component)),
        groups_(component.MCU_blocks) {}

  /// Appends its blocks of one unit, in the order of the stream.
  void list_blocks(size_t unit, std::vector<int16_t*>& blocks) {
    const size_t across = component_.MCU_width;
    for (size_t at = 0; at < groups_.size(); ++at) {
      const size_t index = at / across * across * kStretch + unit * across + at % across;
      blocks.push_back(groups_[index / BlockGroup::kBlocks].block(index % BlockGroup::kBlocks));
    }
  }

  /// The stretch starts at unit `x` of row `y`, among the rows of units that `planes` holds.
  void write(JSAMPIMAGE planes, size_t x, size_t y) {
    const size_t across = component_.MCU_width;
    const size_t side = transform_.side();
    const size_t width = component_.width_in_blocks;
    for (size_t at = 0; at < groups_.size(); ++at) {
      const size_t left = std::min(x * across + at % across * BlockGroup::kBlocks, width);
      transform_.run(groups_[at], std::min(width - left, BlockGroup::kBlocks),
                     planes[component_.component_index] + (y + at / across) * side, left * side);
    }
  }

 private:
  const jpeg_component_info& component_;
  InverseDct transform_;
  std::vector<BlockGroup> groups_;
};

}  // namespace

class ScanHook::Decoder {
 public:
  Decoder(const jpeg_decompress_struct& codec, Bytes scan, StepContext& context)
      : scratch_(context.allocate(EncodedFormat{.size = scan.size() + HuffmanScan::kPadding},
                                  MemoryType::Host)),
        scan_(scan, scratch_.bytes(), unit_coding(codec), codec.restart_interval) {
    for (const auto* component : std::span(codec.cur_comp_info, codec.comps_in_scan)) {
      components_.emplace_back(*component);
    }
    for (size_t unit = 0; unit < kStretch; ++unit) {
      for (ComponentStretch& component : components_) component.list_blocks(unit, blocks_);
    }
  }

  /// libjpeg's decompress_data(). A scan of one component may have several rows of units to a call.
  static int decode_rows(j_decompress_ptr codec, JSAMPIMAGE planes) {
    const bool is_last = ++codec->input_iMCU_row == codec->total_iMCU_rows;
    ++codec->output_iMCU_row;
    const jpeg_component_info& first = *codec->cur_comp_info[0];
    const int rows = codec->comps_in_scan > 1 ? 1
                     : is_last                ? first.last_row_height
                                              : first.v_samp_factor;
    for (int y = 0; y < rows; ++y) {
      const auto status = static_cast<Decoder*>(codec->client_data)->decode_row(*codec, planes, y);
      if (status == HuffmanScan::Status::EndsEarly) ERREXIT(codec, JWRN_HIT_MARKER);
      if (status == HuffmanScan::Status::BadCode) ERREXIT(codec, JWRN_HUFF_BAD_CODE);
    }
    return is_last ? JPEG_SCAN_COMPLETED : JPEG_ROW_COMPLETED;
  }

 private:
  std::vector<HuffmanScan::BlockCoding> unit_coding(const jpeg_decompress_struct& codec) {
    std::vector<HuffmanScan::BlockCoding> unit;
    for (const int component : std::span(codec.MCU_membership, codec.blocks_in_MCU)) {
      const int dc = codec.cur_comp_info[component]->dc_tbl_no;
      const int ac = codec.cur_comp_info[component]->ac_tbl_no;
      unit.push_back({arrange(*codec.dc_huff_tbl_ptrs[dc], true, dc_tables_.at(dc)),
                      arrange(*codec.ac_huff_tbl_ptrs[ac], false, ac_tables_.at(ac)), component});
    }
    return unit;
  }

  HuffmanScan::Status decode_row(const jpeg_decompress_struct& codec, JSAMPIMAGE planes, size_t y) {
    for (size_t x = 0; x < codec.MCUs_per_row; x += kStretch) {
      for (size_t unit = 0; unit < std::min(kStretch, codec.MCUs_per_row - x); ++unit) {
        const auto status = scan_.decode_unit(&blocks_[unit * codec.blocks_in_MCU]);
        if (status != HuffmanScan::Status::Ok) return status;
      }
      for (ComponentStretch& component : components_) component.write(planes, x, y);
    }
    return HuffmanScan::Status::Ok;
  }

  Payload scratch_;
  std::array<std::unique_ptr<HuffmanTable>, 4> dc_tables_;
  std::array<std::unique_ptr<HuffmanTable>, 4> ac_tables_;
  HuffmanScan scan_;
  std::vector<ComponentStretch> components_;
  std::vector<int16_t*> blocks_;  ///< Of a stretch, in the order of the stream.
};

ScanHook::ScanHook(jpeg_decompress_struct& codec, Bytes scan, StepContext& context) {
  if (!InverseDct::is_vectorised() || !std::has_single_bit(block_side(*codec.cur_comp_info[0])))
    return;
  decoder_ = std::make_unique<Decoder>(codec, scan, context);
  codec.client_data = decoder_.get();
  codec.coef->decompress_data = Decoder::decode_rows;
}

ScanHook::~ScanHook() = default;

}  // namespace framelane::codecs

#else

namespace framelane::codecs {

class ScanHook::Decoder {};

ScanHook::ScanHook(jpeg_decompress_struct& /*codec*/, Bytes /*scan*/, StepContext& /*context*/) {}
ScanHook::~ScanHook() = default;

}  // namespace framelane::codecs

#endif
