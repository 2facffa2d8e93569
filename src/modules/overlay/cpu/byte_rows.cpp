#include "modules/overlay/cpu/byte_rows.h"

#include <cstring>

#define HWY_TARGET_INCLUDE "modules/overlay/cpu/byte_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framelane::overlay::rows::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::ScalableTag<uint8_t>;
using Words = hn::ScalableTag<uint16_t>;
using Ints = hn::ScalableTag<int32_t>;

template <class Tag>
hn::Vec<Tag> load_bytes(Tag wide, const uint8_t* from) {
  return hn::PromoteTo(wide, hn::LoadU(hn::Rebind<uint8_t, Tag>(), from));
}

/// Clamps to 0 to 255.
template <class Tag>
void store_bytes(hn::Vec<Tag> levels, Tag /*wide*/, uint8_t* to) {
  const hn::Rebind<uint8_t, Tag> narrow;
  hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(hn::RebindToSigned<Tag>(), levels)), narrow, to);
}

void load_interleaved(const uint8_t* from, int step, hn::Vec<Bytes> (&v)[4]) {
  if (step == 2) return hn::LoadInterleaved2(Bytes(), from, v[0], v[1]);
  if (step == 3) return hn::LoadInterleaved3(Bytes(), from, v[0], v[1], v[2]);
  hn::LoadInterleaved4(Bytes(), from, v[0], v[1], v[2], v[3]);
}

// In these two a vector never holds the last sample, since the picture may end with it.

void gather_row(const uint8_t* samples, int step, int count, uint8_t* to) {
  if (step == 1) return static_cast<void>(std::memcpy(to, samples, count));
  const int lanes = static_cast<int>(hn::Lanes(Bytes()));
  int x = 0;
  for (hn::Vec<Bytes> v[4]; x + lanes < count; x += lanes) {
    load_interleaved(samples + x * step, step, v);
    hn::StoreU(v[0], Bytes(), to + x);
  }
  for (; x < count; ++x) to[x] = samples[x * step];
}

void scatter_row(const uint8_t* from, int count, uint8_t* samples, int step) {
  if (step == 1) return static_cast<void>(std::memcpy(samples, from, count));
  const Bytes d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int x = 0;
  for (hn::Vec<Bytes> v[4]; x + lanes < count; x += lanes) {
    uint8_t* to = samples + x * step;
    load_interleaved(to, step, v);
    const auto first = hn::LoadU(d, from + x);
    if (step == 2) hn::StoreInterleaved2(first, v[1], d, to);
    if (step == 3) hn::StoreInterleaved3(first, v[1], v[2], d, to);
    if (step == 4) hn::StoreInterleaved4(first, v[1], v[2], v[3], d, to);
  }
  for (; x < count; ++x) samples[x * step] = from[x];
}

void repeat_row(const uint8_t* from, int count, uint8_t* to) {
  const Words d;
  for (size_t x = 0; x < static_cast<size_t>(count); x += hn::Lanes(d)) {
    const auto samples = load_bytes(d, from + x);
    hn::StoreU(hn::BitCast(Bytes(), hn::Or(samples, hn::ShiftLeft<8>(samples))), Bytes(),
               to + 2 * x);
  }
}

/// The upper and lower bits of the gains are summed apart, so that 32 bits suffice.
void mix_row(const Mix& mix, std::array<const uint8_t*, 3> in, int count, uint8_t* to) {
  constexpr int kHalf = Mix::kFractionBits / 2;
  const Ints d;
  hn::Vec<Ints> upper[4];
  hn::Vec<Ints> lower[4];
  for (int c = 0; c < 4; ++c) {
    const long long term = c < 3 ? mix.gain[c] : mix.bias;
    upper[c] = hn::Set(d, static_cast<int32_t>(term >> kHalf));
    lower[c] = hn::Set(d, static_cast<int32_t>(term & ((1 << kHalf) - 1)));
  }
  for (size_t x = 0; x < static_cast<size_t>(count); x += hn::Lanes(d)) {
    auto high = upper[3];
    auto low = lower[3];
    for (int c = 0; c < 3; ++c) {
      const auto samples = load_bytes(d, in[c] + x);
      high = hn::Add(high, hn::Mul(samples, upper[c]));
      low = hn::Add(low, hn::Mul(samples, lower[c]));
    }
    store_bytes(hn::ShiftRight<kHalf>(hn::Add(high, hn::ShiftRight<kHalf>(low))), d, to + x);
  }
}

void weigh_row(const uint8_t* alpha, int opacity, int count, uint16_t* weights) {
  const Words d;
  const auto gain = hn::Set(d, static_cast<uint16_t>(opacity));
  const auto reciprocal = hn::Set(d, 0x8081);  // Of 255, times 2 to the 23.
  for (size_t x = 0; x < static_cast<size_t>(count); x += hn::Lanes(d)) {
    const auto product = hn::Add(hn::Mul(load_bytes(d, alpha + x), gain), hn::Set(d, 127));
    hn::StoreU(hn::ShiftRight<7>(hn::MulHigh(product, reciprocal)), d, weights + x);
  }
}

void blend_row(const uint8_t* levels, const uint16_t* weights, int count, uint8_t* samples) {
  const Words d;
  for (size_t x = 0; x < static_cast<size_t>(count); x += hn::Lanes(d)) {
    const auto old = load_bytes(d, samples + x);
    // The terms wrap around, but their sum fits.
    const auto change = hn::Mul(hn::Sub(load_bytes(d, levels + x), old), hn::LoadU(d, weights + x));
    const auto sum = hn::Add(hn::Add(hn::ShiftLeft<8>(old), change), hn::Set(d, draw::kOpaque / 2));
    store_bytes(hn::ShiftRight<8>(sum), d, samples + x);
  }
}

hn::Vec<Ints> sum_pairs(hn::Vec<Words> words) {
  const auto pairs = hn::BitCast(hn::RebindToUnsigned<Ints>(), words);
  return hn::Add(hn::And(hn::BitCast(Ints(), pairs), hn::Set(Ints(), 0xFFFF)),
                 hn::BitCast(Ints(), hn::ShiftRight<16>(pairs)));
}

void blend_cell_row(std::array<const uint8_t*, 2> levels, std::array<const uint16_t*, 2> weights,
                    int count, uint8_t* samples) {
  const Ints d;
  const auto whole = hn::Set(d, 4 * draw::kOpaque);
  for (size_t x = 0; x < static_cast<size_t>(count); x += hn::Lanes(d)) {
    const auto above = hn::LoadU(Words(), weights[0] + 2 * x);
    const auto below = hn::LoadU(Words(), weights[1] + 2 * x);
    const auto laid = hn::Add(sum_pairs(hn::Mul(load_bytes(Words(), levels[0] + 2 * x), above)),
                              sum_pairs(hn::Mul(load_bytes(Words(), levels[1] + 2 * x), below)));
    const auto kept =
        hn::Mul(load_bytes(d, samples + x), hn::Sub(whole, sum_pairs(hn::Add(above, below))));
    const auto sum = hn::Add(hn::Add(laid, kept), hn::ShiftRight<1>(whole));
    store_bytes(hn::ShiftRight<10>(sum), d, samples + x);
  }
}

}  // namespace
}  // namespace framelane::overlay::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::overlay::rows {

HWY_EXPORT(gather_row);
HWY_EXPORT(scatter_row);
HWY_EXPORT(repeat_row);
HWY_EXPORT(mix_row);
HWY_EXPORT(weigh_row);
HWY_EXPORT(blend_row);
HWY_EXPORT(blend_cell_row);

void gather(const uint8_t* samples, int step, int count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(gather_row)(samples, step, count, to);
}

void scatter(const uint8_t* from, int count, uint8_t* samples, int step) {
  HWY_DYNAMIC_DISPATCH(scatter_row)(from, count, samples, step);
}

void repeat(const uint8_t* from, int count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(repeat_row)(from, count, to);
}

void mix(const Mix& weights, std::array<const uint8_t*, 3> in, int count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(mix_row)(weights, in, count, to);
}

void weigh(const uint8_t* alpha, int opacity, int count, uint16_t* weights) {
  HWY_DYNAMIC_DISPATCH(weigh_row)(alpha, opacity, count, weights);
}

void blend(const uint8_t* levels, const uint16_t* weights, int count, uint8_t* samples) {
  HWY_DYNAMIC_DISPATCH(blend_row)(levels, weights, count, samples);
}

void blend_cells(std::array<const uint8_t*, 2> levels, std::array<const uint16_t*, 2> weights,
                 int count, uint8_t* samples) {
  HWY_DYNAMIC_DISPATCH(blend_cell_row)(levels, weights, count, samples);
}

}  // namespace framelane::overlay::rows
#endif
