#include "modules/image/ops/cpu/band_resample.h"

#include <hwy/cache_control.h>

#include <cmath>
#include <type_traits>

#define HWY_TARGET_INCLUDE "modules/image/ops/cpu/band_resample.cpp"
#include <hwy/foreach_target.h>

#include "modules/image/ops/cpu/simd-inl.h"

// The units are those of byte_resample.cpp: samples are centred on mid-grey and start in 1/256 of a
// level, and each pass halves the unit. A turned band has one vector for each sample of a row.

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {
namespace {

using Tag = hn::CappedTag<int16_t, 16>;
using Words = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());
constexpr size_t kBlock = 8;  // Words in 128 bits.
/// The samples of a row that are filtered down together, into four vectors.
constexpr size_t kChunk = 4 * kLanes;

HWY_INLINE Words weight_of(uint32_t doubled) {
  return hn::BitCast(Tag(), hn::Set(hn::Repartition<uint32_t, Tag>(), doubled));
}

template <class Lane>
HWY_INLINE void interleave(Words* v) {
  const hn::Repartition<Lane, Tag> d;
  constexpr size_t kApart = sizeof(Lane) / 2;
  Words mixed[kBlock];
  for (size_t pair = 0; pair < kBlock / 2; ++pair) {
    const size_t first = pair / kApart * 2 * kApart + pair % kApart;
    const auto a = hn::BitCast(d, v[first]);
    const auto b = hn::BitCast(d, v[first + kApart]);
    mixed[2 * pair] = hn::BitCast(Tag(), hn::InterleaveLower(d, a, b));
    mixed[2 * pair + 1] = hn::BitCast(Tag(), hn::InterleaveUpper(d, a, b));
  }
  for (size_t i = 0; i < kBlock; ++i) v[i] = mixed[i];
}

/// Eight vectors, within each 128 bits.
HWY_INLINE void transpose(Words* v) {
  interleave<int16_t>(v);
  interleave<int32_t>(v);
  interleave<int64_t>(v);
}

/// Each 128 bits in a place of its own; `second` is unused where a vector has no more.
template <class D>
HWY_INLINE void store_blocks(D d, hn::Vec<D> v, hn::TFromD<D>* first, hn::TFromD<D>* second) {
  if constexpr (kLanes == kBlock) {
    hn::StoreU(v, d, first);
  } else {
    const hn::Half<D> half;
    hn::StoreU(hn::LowerHalf(half, v), half, first);
    hn::StoreU(hn::UpperHalf(half, v), half, second);
  }
}

/// Asks the cache for some rows a little at a time, so that they arrive while others are filtered.
class ReadAhead {
 public:
  ReadAhead(const PlaneView& plane, int first, int end, size_t steps)
      : row_(plane.row(std::min(first, plane.size.height - 1))),
        stride_(plane.stride),
        length_(plane.row_samples()),
        rows_(end - first),
        lines_a_step_((rows_ * ((length_ + kLine - 1) / kLine) + steps - 1) / steps) {}

  HWY_INLINE void step() {
    if (rows_ == 0) return;
    const size_t end = HWY_MIN(offset_ + lines_a_step_ * kLine, length_);
    for (; offset_ < end; offset_ += kLine) hwy::Prefetch(row_ + offset_);
    if (offset_ < length_ || --rows_ == 0) return;
    offset_ = 0;
    row_ += stride_;
  }

 private:
  static constexpr size_t kLine = 64;
  const uint8_t* row_;
  ptrdiff_t stride_;
  size_t length_;
  size_t rows_;
  size_t lines_a_step_;
  size_t offset_ = 0;
};

/// What one output row is made of.
struct Line {
  const uint8_t* top;
  const uint32_t* weights;
  int taps;  ///< Without those at the end that weigh nothing.
};

Line line_of(const PlaneView& in, FixedFilter lines, size_t y) {
  Line line{in.row(lines.table.first[y]), &lines.weights[y * lines.table.taps], lines.table.taps};
  while (line.taps > 1 && line.weights[line.taps - 1] == 0) --line.taps;
  return line;
}

/// The chunk at sample `i` becomes the even and the odd samples of its two halves.
HWY_INLINE void filter_down(const Line& line, ptrdiff_t stride, size_t i, Words* out) {
  const Tag d;
  const hn::Repartition<uint8_t, Tag> bytes;
  Words sums[4];
  const uint8_t* from = line.top + i;
  const auto add_tap = [&](int k, auto is_first) HWY_ATTR {
    const Words weight = weight_of(line.weights[k]);
    for (size_t half = 0; half < 2; ++half) {
      const auto stored = hn::LoadU(bytes, from + k * stride + half * 2 * kLanes);
      const Words pairs = hn::BitCast(d, hn::Xor(stored, hn::Set(bytes, 0x80)));
      const Words parts[] = {hn::ShiftLeft<8>(pairs), hn::And(pairs, hn::Set(d, -256))};
      for (size_t odd = 0; odd < 2; ++odd) {
        const Words term = hn::MulFixedPoint15(parts[odd], weight);
        Words& sum = sums[2 * half + odd];
        sum = is_first ? term : hn::Add(sum, term);
      }
    }
  };
  add_tap(0, std::true_type());
  for (int k = 1; k < line.taps; ++k) add_tap(k, std::false_type());
  for (size_t part = 0; part < 4; ++part) out[part] = sums[part];
}

/// The results of filter_down for a band's rows become a chunk of a turned band.
template <class D>
HWY_INLINE void turn(D d, const Words (&rows)[kLanes][4], int16_t* band) {
  for (size_t part = 0; part < 4; ++part) {
    hn::Vec<D> v[kLanes];
    for (size_t first = 0; first < kLanes; first += kBlock) {
      for (size_t row = first; row < first + kBlock; ++row) v[row] = rows[row][part];
      transpose(v + first);
    }
    int16_t* to = band + (part / 2 * 2 * kLanes + part % 2) * kLanes;
    for (size_t k = 0; k < kBlock; ++k) {
      if constexpr (hn::MaxLanes(D()) == kBlock) {
        hn::Store(v[k], d, to + 2 * k * kLanes);
      } else {
        hn::Store(hn::ConcatLowerLower(d, v[k + kBlock], v[k]), d, to + 2 * k * kLanes);
        hn::Store(hn::ConcatUpperUpper(d, v[k + kBlock], v[k]), d, to + 2 * (k + kBlock) * kLanes);
      }
    }
  }
}

/// The part of a turned band that is at hand: the samples from `begin` to `end`.
struct Window {
  int16_t* data;
  ptrdiff_t begin = 0;
  ptrdiff_t end = 0;

  int16_t* at(ptrdiff_t sample) const { return data + (sample - begin) * ptrdiff_t{kLanes}; }
};

/// Makes the levels of a turned band from pixel `x` on, as far as the window allows, and gives the
/// first pixel that is left. A kTaps of zero stands for the table's own number.
template <size_t kChannels, size_t kTaps>
size_t filter_across(const Window in, FixedFilter columns, size_t x, int16_t* out) {
  const Tag d;
  const size_t taps = kTaps != 0 ? kTaps : columns.table.taps;
  const uint32_t* weights = columns.weights.data() + x * taps;
  const std::span<const int> firsts = columns.table.first;
  const auto last = static_cast<int>(in.end / ptrdiff_t{kChannels} - static_cast<ptrdiff_t>(taps));
  for (out += x * kChannels * kLanes; x < firsts.size() && firsts[x] <= last; ++x) {
    const int16_t* from = in.at(firsts[x] * ptrdiff_t{kChannels});
    Words sums[kChannels];
    for (Words& sum : sums) sum = hn::Set(d, 128 * 64 + 32);
    for (size_t k = 0; k < taps; ++k) {
      const Words weight = weight_of(*weights++);
      for (Words& sum : sums) {
        sum = hn::Add(sum, hn::MulFixedPoint15(hn::Load(d, from), weight));
        from += kLanes;
      }
    }
    for (const Words& sum : sums) {
      hn::Store(hn::Min(hn::Max(hn::ShiftRight<6>(sum), hn::Zero(d)), hn::Set(d, 255)), d, out);
      out += kLanes;
    }
  }
  return x;
}

template <size_t kTaps = 8>
auto choose_across(int channels, int taps) -> decltype(&filter_across<1, 0>) {
  if (channels == 2) return filter_across<2, 0>;
  if (channels == 3) return filter_across<3, 0>;
  if (taps == kTaps) return filter_across<1, kTaps>;
  if constexpr (kTaps > 2) return choose_across<kTaps - 1>(channels, taps);
  return filter_across<1, 0>;
}

/// Two levels share a word while they turn.
void turn_back(const int16_t* band, size_t samples, uint8_t* const* rows) {
  const hn::Repartition<uint8_t, Tag> bytes;
  cover(samples, 2 * kBlock, [=](size_t i) HWY_ATTR {
    Words v[kBlock];
    for (size_t k = 0; k < kBlock; ++k) {
      const int16_t* pair = band + (i + 2 * k) * kLanes;
      v[k] = hn::Or(hn::Load(Tag(), pair), hn::ShiftLeft<8>(hn::Load(Tag(), pair + kLanes)));
    }
    transpose(v);
    for (size_t row = 0; row < kBlock; ++row) {
      store_blocks(bytes, hn::BitCast(bytes, v[row]), rows[row] + i,
                   rows[kLanes - kBlock + row] + i);
    }
  });
}

/// A band is made a strip at a time, so that what lies between the passes stays in the first cache.
void resample_in_bands(const PlaneView& in, FixedFilter columns, FixedFilter lines,
                       const PlaneView& out) {
  constexpr size_t kStrip = 256;
  const size_t samples = in.row_samples();
  // What a filter needs of the strip before, and what the last chunk overlaps.
  const size_t kept = columns.table.taps * in.channels;
  const size_t margin = std::max(kept, kChunk);
  int16_t* strip = scratch<int16_t>((margin + kStrip + out.row_samples()) * kLanes);
  strip += margin * kLanes;
  int16_t* result = strip + kStrip * kLanes;
  const auto across = choose_across(in.channels, columns.table.taps);
  const auto rows_read_before = [&](int y) {
    return lines.table.first[std::min(y, out.size.height) - 1] + lines.table.taps;
  };
  const ptrdiff_t stride = in.stride;
  for (int top = 0; top < out.size.height; top += kLanes) {
    Line sources[kLanes];
    uint8_t* rows[kLanes];
    for (size_t lane = 0; lane < kLanes; ++lane) {
      // The last band repeats the last row.
      const int y = std::min<int>(top + lane, out.size.height - 1);
      sources[lane] = line_of(in, lines, y);
      rows[lane] = out.row(y);
    }
    ReadAhead next_band(in, rows_read_before(top + kLanes), rows_read_before(top + 2 * kLanes),
                        samples / kChunk * kLanes);
    ReadAhead results(out, top, std::min<int>(top + kLanes, out.size.height), samples / kChunk);
    size_t x = 0;
    for (size_t begin = 0; begin < samples; begin += kStrip) {
      const size_t end = std::min(begin + kStrip, samples);
      const Window window{strip, static_cast<ptrdiff_t>(begin), static_cast<ptrdiff_t>(end)};
      if (begin > 0) std::copy_n(result - kept * kLanes, kept * kLanes, strip - kept * kLanes);
      for (size_t next = begin; next < end; next += kChunk) {
        const size_t i = std::min(next, samples - kChunk);
        Words summed[kLanes][4];
        for (size_t lane = 0; lane < kLanes; ++lane) {
          next_band.step();
          filter_down(sources[lane], stride, i, summed[lane]);
        }
        results.step();
        turn(Tag(), summed, window.at(i));
      }
      x = across(window, columns, x, result);
    }
    turn_back(result, out.row_samples(), rows);
  }
}

}  // namespace
}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::ops::cpu {

std::vector<uint32_t> doubled_weights(const FilterTable& table) {
  std::vector<uint32_t> weights;
  weights.reserve(table.weights.size());
  for (size_t start = 0; start < table.weights.size(); start += table.taps) {
    float total = 0;
    long given = 0;
    for (int k = 0; k < table.taps; ++k) {
      total += table.weights[start + k];
      const long weight = std::lrint(total * 16384) - given;
      given += weight;
      weights.push_back(static_cast<uint16_t>(weight) * 0x10001U);
    }
  }
  return weights;
}

HWY_EXPORT(resample_in_bands);

void resample_in_bands(const PlaneView& in, FixedFilter columns, FixedFilter lines,
                       const PlaneView& out) {
  HWY_DYNAMIC_DISPATCH(resample_in_bands)(in, columns, lines, out);
}

}  // namespace framelane::ops::cpu
#endif
