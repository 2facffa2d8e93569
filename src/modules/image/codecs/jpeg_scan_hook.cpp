#include "modules/image/codecs/jpeg_scan_hook.h"

#if __has_include(<jpegint.h>)

#include <cstdio>  // Before libjpeg's headers, which need it.

#define JPEG_INTERNALS
#include <jpeglib.h>

namespace framelane::codecs {
namespace {

boolean decode_unit(j_decompress_ptr codec, JBLOCKROW* blocks) {
  const auto status = static_cast<HuffmanScan*>(codec->client_data)->decode_unit(blocks);
  if (status == HuffmanScan::Status::EndsEarly) ERREXIT(codec, JWRN_HIT_MARKER);
  if (status == HuffmanScan::Status::BadCode) ERREXIT(codec, JWRN_HUFF_BAD_CODE);
  return TRUE;
}

const HuffmanTable* arrange(const JHUFF_TBL& table, bool dc, std::unique_ptr<HuffmanTable>& slot) {
  if (!slot)
    slot = std::make_unique<HuffmanTable>(std::span(table.bits).last<16>(), table.huffval, dc);
  return slot.get();
}

}  // namespace

ScanHook::ScanHook(jpeg_decompress_struct& codec, Bytes scan, StepContext& context)
    : scratch_(context.allocate(EncodedFormat{.size = scan.size() + HuffmanScan::kPadding},
                                MemoryType::Host)) {
  std::vector<HuffmanScan::BlockCoding> unit;
  for (const int component : std::span(codec.MCU_membership, codec.blocks_in_MCU)) {
    const int dc = codec.cur_comp_info[component]->dc_tbl_no;
    const int ac = codec.cur_comp_info[component]->ac_tbl_no;
    unit.push_back({arrange(*codec.dc_huff_tbl_ptrs[dc], true, dc_tables_.at(dc)),
                    arrange(*codec.ac_huff_tbl_ptrs[ac], false, ac_tables_.at(ac)), component});
  }
  codec.client_data =
      &scan_.emplace(scan, scratch_.bytes(), std::move(unit), codec.restart_interval);
  codec.entropy->decode_mcu = decode_unit;
}

}  // namespace framelane::codecs

#else

framelane::codecs::ScanHook::ScanHook(jpeg_decompress_struct& /*codec*/, Bytes /*scan*/,
                                      StepContext& /*context*/) {}

#endif
