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
    std::array<unsigned long long, kLevels> totals{};
    for (int y = 0; y < census.picture.height; ++y) {
      for (int x = 0; x < census.picture.width; ++x) {
        if (census.counts(x, y)) totals[census.level_at(x, y)] += 1;
      }
    }
    for (int bin = 0; bin < census.bins; ++bin) census.set_share(bin, totals.data());
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace framelane::overlay
