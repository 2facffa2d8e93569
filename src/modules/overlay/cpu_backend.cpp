#include <algorithm>
#include <array>

#include "modules/overlay/backend.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::overlay {
namespace {

/// The copy tells the compiler that writing pixels does not change the stamp.
template <class Sample>
__attribute__((flatten)) void stamp_cells(const Stamp& original) {
  const Stamp stamp = original;
  for (int row = 0; row < stamp.cell_rows(); ++row) {
    for (int column = 0; column < stamp.cell_columns(); ++column) {
      stamp_cell<Sample>(stamp, column, row);
    }
  }
}

using Totals = std::array<unsigned long long, kLevels>;

/// For a level that depends on one 8-bit sample: counts the samples, and then mixes only 256.
Totals count_samples(const Census& original, int channel) {
  const Census census = original;
  const draw::Channel& samples = census.picture.colours[channel];
  // Neighbours are often equal, and would wait for each other on one counter.
  std::array<Totals, 4> parts{};
  for (int y = 0; y < census.picture.height; ++y) {
    for (int x = 0; x < census.picture.width; ++x) {
      if (census.counts(x, y)) parts[x & 3][samples.at<uint8_t>(x, y)] += 1;
    }
  }
  Totals totals{};
  for (int sample = 0; sample < kLevels; ++sample) {
    for (const Totals& part : parts) totals[census.mix({{sample, sample, sample}})] += part[sample];
  }
  return totals;
}

__attribute__((flatten)) Totals count_levels(const Census& census) {
  const draw::Canvas& picture = census.picture;
  if (picture.sample_bytes == 1 && std::ranges::count(census.mix.gain, 0) == 2) {
    const int channel = census.mix.gain[0] != 0 ? 0 : (census.mix.gain[1] != 0 ? 1 : 2);
    if (channel == 0 || picture.chroma_shift_x == 0) return count_samples(census, channel);
  }
  Totals totals{};
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      if (census.counts(x, y)) totals[census.level_at(x, y)] += 1;
    }
  }
  return totals;
}

class CpuBackend final : public Backend {
 public:
  MemoryType memory() const override { return MemoryType::Host; }

  void draw(const Figures& figures, const draw::Canvas& canvas,
            StepContext& /*context*/) const override {
    const int count = figures.count();
    for (int index = 0; index < count; ++index) paint(figures.primitive(index), nullptr, canvas);
  }

  void stamp(const Stamp& stamp, StepContext& /*context*/) const override {
    stamp.target.sample_bytes == 1 ? stamp_cells<uint8_t>(stamp) : stamp_cells<uint16_t>(stamp);
  }

  void count(const Census& census, StepContext& /*context*/) const override {
    const Totals totals = count_levels(census);
    for (int bin = 0; bin < census.bins; ++bin) census.set_share(bin, totals.data());
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace framelane::overlay
