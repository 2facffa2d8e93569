#include "modules/video/av/nal_units.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <set>
#include <utility>

namespace framelane::video {
namespace {

constexpr std::array<uint8_t, 3> kStartCode{0, 0, 1};
constexpr int kSlice = 1;  ///< Of H.264, as is the next.
constexpr int kIdrSlice = 5;

std::vector<Bytes> split_at_start_codes(Bytes bytes) {
  const auto find_code = [](Bytes rest) {
    const void* code = rest.empty()
                           ? nullptr
                           : memmem(rest.data(), rest.size(), kStartCode.data(), kStartCode.size());
    return code != nullptr ? static_cast<size_t>(static_cast<const uint8_t*>(code) - rest.data())
                           : rest.size();
  };
  std::vector<Bytes> units;
  for (size_t code = find_code(bytes); code < bytes.size();) {
    bytes = bytes.subspan(code + kStartCode.size());
    code = find_code(bytes);
    Bytes unit = bytes.first(code);
    while (!unit.empty() && unit.back() == 0) unit = unit.first(unit.size() - 1);
    if (!unit.empty()) units.push_back(unit);
  }
  return units;
}

std::vector<Bytes> split_by_lengths(Bytes bytes, size_t prefix_size) {
  std::vector<Bytes> units;
  while (bytes.size() > prefix_size) {
    size_t length = 0;
    for (const uint8_t byte : bytes.first(prefix_size)) length = length << 8 | byte;
    const Bytes unit = bytes.subspan(prefix_size, std::min(length, bytes.size() - prefix_size));
    if (!unit.empty()) units.push_back(unit);
    bytes = bytes.subspan(prefix_size + unit.size());
  }
  return units;
}

void append_unit(std::vector<uint8_t>& units, Bytes unit) {
  units.push_back(0);
  units.insert(units.end(), kStartCode.begin(), kStartCode.end());
  units.insert(units.end(), unit.begin(), unit.end());
}

}  // namespace

std::vector<Bytes> split_units(Bytes bytes, int prefix_size) {
  return prefix_size > 0 ? split_by_lengths(bytes, prefix_size) : split_at_start_codes(bytes);
}

int unit_type(Bytes unit, AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 ? unit[0] & 0x1F : (unit[0] >> 1) & 0x3F;
}

int length_prefix_size(const AVCodecParameters& parameters) {
  const Bytes headers = headers_of(parameters);
  const size_t position = parameters.codec_id == AV_CODEC_ID_H264 ? 4 : 21;
  if (!has_nal_units(parameters.codec_id) || headers.size() <= position) return 0;
  const bool has_start_code = headers[0] == 0 && headers[1] == 0 && headers[2] <= 1;
  return has_start_code ? 0 : (headers[position] & 3) + 1;
}

std::vector<uint8_t> parameter_sets_in(Bytes units, AVCodecID codec) {
  const bool is_h264 = codec == AV_CODEC_ID_H264;
  // The picture's set follows the sequence's, and HEVC's video set comes before it.
  const int sequence_type = is_h264 ? 7 : 33;
  const int first_type = is_h264 ? sequence_type : sequence_type - 1;
  std::vector<uint8_t> sets;
  bool has_sequence = false;
  for (const Bytes unit : split_units(units)) {
    const int type = unit_type(unit, codec);
    if (type < first_type || type > sequence_type + 1) continue;
    has_sequence |= type == sequence_type;
    append_unit(sets, unit);
  }
  if (!has_sequence) sets.clear();
  return sets;
}

std::vector<uint8_t> first_of_each_type(Bytes units, AVCodecID codec) {
  std::vector<uint8_t> kept;
  std::set<int> types;
  for (const Bytes unit : split_units(units)) {
    if (types.insert(unit_type(unit, codec)).second) append_unit(kept, unit);
  }
  return kept;
}

std::vector<uint8_t> with_length_prefixes(Bytes units, int prefix_size) {
  std::vector<uint8_t> result;
  for (const Bytes unit : split_units(units)) {
    for (int byte = prefix_size; byte-- > 0;) result.push_back(unit.size() >> (8 * byte));
    result.insert(result.end(), unit.begin(), unit.end());
  }
  return result;
}

bool has_picture(Bytes units, AVCodecID codec) {
  const int first_other_type = codec == AV_CODEC_ID_H264 ? 6 : 32;
  return std::ranges::any_of(split_units(units),
                             [&](Bytes unit) { return unit_type(unit, codec) < first_other_type; });
}

bool has_key_picture(Bytes units, AVCodecID codec) {
  constexpr int kFirstRandomAccess = 16;
  constexpr int kLastRandomAccess = 23;
  return std::ranges::any_of(split_units(units), [codec](Bytes unit) {
    const int type = unit_type(unit, codec);
    if (codec == AV_CODEC_ID_H264) return type == kIdrSlice;
    return type >= kFirstRandomAccess && type <= kLastRandomAccess;
  });
}

std::vector<Bytes> split_h264_pictures(Bytes units) {
  std::vector<Bytes> pictures;
  const uint8_t* start = units.data();
  const uint8_t* end = nullptr;  // Of the picture's latest slice.
  for (const Bytes unit : split_units(units)) {
    const int type = unit_type(unit, AV_CODEC_ID_H264);
    if (type != kSlice && type != kIdrSlice) continue;
    // A slice starts with the number of its first macroblock, and a lone 1 bit codes zero.
    const bool is_first = unit.size() > 1 && unit[1] >= 0x80;
    if (is_first && end != nullptr) pictures.emplace_back(std::exchange(start, end), end);
    end = std::to_address(unit.end());
  }
  pictures.emplace_back(start, std::to_address(units.end()));
  return pictures;
}

bool has_h264_b_picture(Bytes units) {
  return std::ranges::any_of(split_units(units), [](Bytes unit) {
    // Macroblock 0, and then slice type 1 or 6, in exponential Golomb code.
    return unit.size() > 1 && unit_type(unit, AV_CODEC_ID_H264) == kSlice &&
           (unit[1] >> 4 == 0b1'010 || unit[1] >> 2 == 0b1'00111);
  });
}

AvPacket HeaderRepeater::with_headers(AvPacket key, AVCodecID codec) {
  std::vector<uint8_t> bytes = parameter_sets_in(bytes_of(*key), codec);
  if (!bytes.empty()) {
    sets_ = std::move(bytes);
    return key;
  }
  bytes = sets_;
  bytes.insert(bytes.end(), key->data, key->data + key->size);
  return with_bytes(*key, bytes);
}

}  // namespace framelane::video
