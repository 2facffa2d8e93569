#include "modules/image/ops/cpu/byte_resample.h"

#include <array>
#include <cmath>

#define HWY_TARGET_INCLUDE "modules/image/ops/cpu/byte_resample.cpp"
#include <hwy/foreach_target.h>

#include "modules/image/ops/cpu/simd-inl.h"

// Samples are centred on mid-grey. They start in 1/256 of a level and weights are in 1/16384, so
// each pass halves the unit and leaves room for overshoot.

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {
namespace {

using WordTag = hn::CappedTag<int16_t, ShuffleTable::kGroup>;
constexpr size_t kLanes = hn::MaxLanes(WordTag());

/// The copy is also what lets windows reach past the end of a row.
void centre(const uint8_t* in, size_t count, uint8_t* out) {
  const hn::CappedTag<uint8_t, ShuffleTable::kWindow> d;
  cover(count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
    hn::StoreU(hn::Xor(hn::LoadU(d, in + i), hn::Set(d, 0x80)), d, out + i);
  });
}

/// One window in each 128 bits.
template <class D>
HWY_INLINE hn::Vec<D> load_windows(D d, const uint8_t* first, const uint8_t* last) {
  const hn::Repartition<uint8_t, D> bytes;
  if constexpr (hn::MaxLanes(D()) == ShuffleTable::kBlock) {
    return hn::BitCast(d, hn::LoadU(bytes, first));
  } else {
    const hn::Half<decltype(bytes)> half;
    return hn::BitCast(d, hn::Combine(bytes, hn::LoadU(half, last), hn::LoadU(half, first)));
  }
}

/// A kTaps of zero stands for the given number.
template <int kTaps>
void filter_across(const uint8_t* in, const ShuffleTable& table, size_t channels, int16_t* out) {
  constexpr size_t kGroup = ShuffleTable::kGroup;
  const WordTag d;
  const size_t taps = kTaps != 0 ? kTaps : table.taps;
  const size_t count = table.picks.size();
  const int* windows = table.windows.data();
  const int16_t* picks = table.picks.data();
  const int16_t* all_weights = table.weights.data();
  for (size_t i = 0; i < count; i += kLanes) {
    const uint8_t* first = in + windows[i / ShuffleTable::kBlock];
    const uint8_t* last = in + windows[(i + kLanes - 1) / ShuffleTable::kBlock];
    const int16_t* weights = all_weights + (i - i % kGroup) * taps + i % kGroup;
    const auto pick = hn::LoadU(d, picks + i);
    auto sum = hn::Zero(d);
    for (size_t k = 0; k < taps; ++k) {
      const auto window = load_windows(d, first + k * channels, last + k * channels);
      sum = hn::Add(sum, hn::MulFixedPoint15(hn::TableLookupBytesOr0(window, pick),
                                             hn::LoadU(d, weights + k * kGroup)));
    }
    hn::StoreU(sum, d, out + i);
  }
}

template <int kTaps>
void filter_down(const int16_t* const* given_rows, std::span<const int16_t> given_weights,
                 size_t count, uint8_t* out) {
  const WordTag d;
  const hn::Rebind<uint8_t, WordTag> bytes;
  const size_t taps = kTaps != 0 ? kTaps : given_weights.size();
  // Local copies, which the stores cannot alias.
  const int16_t* rows[kMostByteTaps];
  hn::Vec<WordTag> weights[kMostByteTaps];
  for (size_t k = 0; k < taps; ++k) {
    rows[k] = given_rows[k];
    weights[k] = hn::Set(d, given_weights[k]);
  }
  cover(count, kLanes, [&](size_t i) HWY_ATTR {
    auto sum = hn::Set(d, 128 * 64 + 32);
    for (size_t k = 0; k < taps; ++k) {
      sum = hn::Add(sum, hn::MulFixedPoint15(hn::LoadU(d, rows[k] + i), weights[k]));
    }
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<6>(sum)), bytes, out + i);
  });
}

void resample_bytes(const PlaneView& in, const ShuffleTable& columns, const FilterTable& lines,
                    const PlaneView& out) {
  static constexpr std::array kAcross{filter_across<0>, filter_across<1>, filter_across<2>,
                                      filter_across<3>, filter_across<4>};
  static constexpr std::array kDown{filter_down<0>, filter_down<1>, filter_down<2>, filter_down<3>,
                                    filter_down<4>};
  const auto across = kAcross[columns.taps < std::ssize(kAcross) ? columns.taps : 0];
  const auto down = kDown[lines.taps < std::ssize(kDown) ? lines.taps : 0];

  // Each input row is filtered once, into a ring that holds as many as an output row needs.
  const size_t pitch = padded(columns.picks.size());
  int16_t* ring = scratch<int16_t>(pitch * lines.taps);
  uint8_t* centred = scratch<uint8_t>(padded(in.row_samples()));
  const auto filtered = [&](int y) { return ring + y % lines.taps * pitch; };
  std::array<const int16_t*, kMostByteTaps> rows{};
  int next = 0;
  for (int y = 0; y < out.size.height; ++y) {
    const int first = lines.first[y];
    for (next = std::max(next, first); next < first + lines.taps; ++next) {
      centre(in.row(next), in.row_samples(), centred);
      across(centred, columns, in.channels, filtered(next));
    }
    for (int k = 0; k < lines.taps; ++k) rows[k] = filtered(first + k);
    const auto weights = fixed_weights(lines, y);
    down(rows.data(), std::span(weights).first(lines.taps), out.row_samples(), out.row(y));
  }
}

}  // namespace
}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::ops::cpu {

std::array<int16_t, kMostByteTaps> fixed_weights(const FilterTable& table, size_t position) {
  std::array<int16_t, kMostByteTaps> weights{};
  float total = 0;
  long given = 0;
  for (int k = 0; k < table.taps; ++k) {
    total += table.weights[position * table.taps + k];
    weights[k] = static_cast<int16_t>(std::lrint(total * 16384) - given);
    given += weights[k];
  }
  return weights;
}

ShuffleTable make_shuffle_table(const FilterTable& table, int channels) {
  constexpr size_t kGroup = ShuffleTable::kGroup;
  if (table.taps > kMostByteTaps) return {};
  const size_t samples = table.first.size() * channels;
  const size_t count = (samples + kGroup - 1) / kGroup * kGroup;
  ShuffleTable result{.taps = table.taps};
  result.weights.resize(count * table.taps);
  for (size_t i = 0; i < count; ++i) {
    const size_t position = std::min(i, samples - 1) / channels;
    const int pixel = table.first[position] * channels;
    if (i % ShuffleTable::kBlock == 0) result.windows.push_back(pixel);
    const size_t offset = pixel - result.windows.back() + i % channels;
    if (offset >= ShuffleTable::kWindow) return {};
    constexpr int kZeroByte = 0x80;
    result.picks.push_back(static_cast<int16_t>(offset << 8 | kZeroByte));
    const auto weights = fixed_weights(table, position);
    for (int k = 0; k < table.taps; ++k) {
      result.weights[(i - i % kGroup) * table.taps + k * kGroup + i % kGroup] = weights[k];
    }
  }
  return result;
}

HWY_EXPORT(resample_bytes);

void resample_bytes(const PlaneView& in, const ShuffleTable& columns, const FilterTable& lines,
                    const PlaneView& out) {
  HWY_DYNAMIC_DISPATCH(resample_bytes)(in, columns, lines, out);
}

}  // namespace framelane::ops::cpu
#endif
