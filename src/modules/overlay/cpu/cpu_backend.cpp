// 8-bit pictures go a row at a time, through vectors. The rest runs the kernels' own code.

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "modules/overlay/backend.h"
#include "modules/overlay/cpu/row_reader.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::overlay {
namespace {

/// From the `first` cell of a row to its end. The copy tells the compiler that writing pixels does
/// not change the stamp.
template <class Sample>
__attribute__((flatten)) void stamp_cells(const Stamp& original, int row, int first) {
  const Stamp stamp = original;
  for (int column = first; column < stamp.cell_columns(); ++column) {
    stamp_cell<Sample>(stamp, column, row);
  }
}

/// Stamps the cells that lie wholly in the target, where both pictures have 8 bits.
class RowStamper {
 public:
  explicit RowStamper(const Stamp& stamp)
      : stamp_(stamp),
        width_(std::min(2 * stamp.cell_columns(), (stamp.target.width & ~1) - stamp.area.left)),
        offset_(std::max(stamp.left - stamp.area.left, 0)),
        count_(std::min(stamp.area.right - stamp.area.left, width_) - offset_),
        left_(stamp.area.left + offset_ - stamp.left),
        readers_{make_reader(), make_reader()},
        samples_(scratch_row<uint8_t>(width_)),
        no_weights_(scratch_row<uint16_t>(width_)),
        weights_{no_weights_, no_weights_} {
    for (auto& row : weights_) std::fill_n(row.begin() + offset_, count_, stamp.opacity);
  }

  /// Returns how many of the row's first cells it has done.
  int stamp_row(int row) {
    const draw::Canvas& target = stamp_.target;
    const int top = stamp_.area.top + 2 * row;
    if (count_ <= 0 || top + 1 == target.height || !is_opaque(top) || !is_opaque(top + 1)) return 0;
    const std::array weights{read(0, top), read(1, top + 1)};
    for (int c = 0; c < target.colour_count; ++c) {
      const draw::Channel& channel = target.colours[c];
      const std::array levels{readers_[0].levels(stamp_.mixes[c], c),
                              readers_[1].levels(stamp_.mixes[c], c)};
      const int shift = c > 0 ? target.chroma_shift_x : 0;
      const int shared = c > 0 ? target.chroma_shift_y : 0;  // Whether the rows share samples.
      for (int i = 0; i + shared < 2; ++i) {
        uint8_t* first = &channel.at<uint8_t>(stamp_.area.left >> shift, (top + i) >> shared);
        rows::gather(first, channel.step_bytes, width_ >> shift, samples_.data());
        if (shift == 0) {
          rows::blend(levels[i], weights[i], width_, samples_.data());
        } else {
          rows::blend_cells({levels[i], levels[i + shared]}, {weights[i], weights[i + shared]},
                            width_ / 2, samples_.data());
        }
        rows::scatter(samples_.data(), width_ >> shift, first, channel.step_bytes);
      }
    }
    return width_ / 2;
  }

 private:
  RowReader make_reader() const { return {stamp_.source, left_, count_, offset_, width_}; }

  bool is_opaque(int y) {
    const draw::Channel& alpha = stamp_.target.alpha;
    if (alpha.first == nullptr) return true;
    rows::gather(&alpha.at<uint8_t>(stamp_.area.left, y), alpha.step_bytes, width_,
                 samples_.data());
    uint8_t all = 255;
    for (const uint8_t sample : std::span(samples_).first(width_)) all &= sample;
    return all == 255;
  }

  /// Moves a reader to the target's row `y`, and returns that row's weights.
  const uint16_t* read(int reader, int y) {
    y -= stamp_.top;
    readers_[reader].move_to(std::clamp(y, 0, stamp_.source.height - 1));
    if (y < 0 || y >= stamp_.source.height) return no_weights_.data();
    uint16_t* weights = weights_[reader].data();
    if (const draw::Channel& alpha = stamp_.source.alpha; alpha.first != nullptr) {
      rows::gather(&alpha.at<uint8_t>(left_, y), alpha.step_bytes, count_, samples_.data());
      rows::weigh(samples_.data(), stamp_.opacity, count_, weights + offset_);
      weights[offset_ + count_] = 0;
    }
    return weights;
  }

  const Stamp& stamp_;
  const int width_;   ///< Of those cells, in pixels.
  const int offset_;  ///< Among them, of the first that the source covers.
  const int count_;   ///< That the source covers.
  const int left_;    ///< Of those, in the source.
  std::array<RowReader, 2> readers_;
  std::vector<uint8_t> samples_;
  const std::vector<uint16_t> no_weights_;
  std::array<std::vector<uint16_t>, 2> weights_;
};

using Totals = std::array<unsigned long long, kLevels>;

Totals count_bytes(const Census& census) {
  const int width = census.picture.width;
  // Levels that depend on one sample are counted as they are stored, and only 256 are mixed.
  const bool mixes_last = std::ranges::count(census.mix.gain, 0) == 2;
  Mix mix = census.mix;
  if (mixes_last) {
    for (long long& gain : mix.gain) gain = gain != 0 ? 1LL << Mix::kFractionBits : 0;
    mix.bias = 1LL << (Mix::kFractionBits - 1);
  }
  // Neighbours are often equal, and would wait for each other on one counter.
  constexpr int kParts = 8;
  std::array<std::array<unsigned long long, kLevels + 1>, kParts> parts{};
  RowReader reader(census.picture, 0, width, 0, width);
  for (int y = 0; y < census.picture.height; ++y) {
    reader.move_to(y);
    const uint8_t* levels = reader.levels(mix, 0);
    int x = 0;
    for (uint64_t eight = 0; census.mask.first == nullptr && x + kParts <= width; x += kParts) {
      std::memcpy(&eight, levels + x, sizeof eight);
      for (int i = 0; i < kParts; ++i) parts[i][(eight >> 8 * i) & 255] += 1;
    }
    for (; x < width; ++x) parts[x % kParts][levels[x]] += census.counts(x, y) ? 1 : 0;
  }
  Totals totals{};
  for (int level = 0; level < kLevels; ++level) {
    const int mixed = mixes_last ? census.mix({{level, level, level}}) : level;
    for (const auto& part : parts) totals[mixed] += part[level];
  }
  return totals;
}

__attribute__((flatten)) Totals count_deep_levels(const Census& census) {
  Totals totals{};
  for (int y = 0; y < census.picture.height; ++y) {
    for (int x = 0; x < census.picture.width; ++x) {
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
    const bool has_bytes = stamp.target.sample_bytes == 1;
    std::optional<RowStamper> stamper;
    if (has_bytes && stamp.source.sample_bytes == 1) stamper.emplace(stamp);
    for (int row = 0; row < stamp.cell_rows(); ++row) {
      const int done = stamper ? stamper->stamp_row(row) : 0;
      has_bytes ? stamp_cells<uint8_t>(stamp, row, done) : stamp_cells<uint16_t>(stamp, row, done);
    }
  }

  void count(const Census& census, StepContext& /*context*/) const override {
    const Totals totals =
        census.picture.sample_bytes == 1 ? count_bytes(census) : count_deep_levels(census);
    for (int bin = 0; bin < census.bins; ++bin) census.set_share(bin, totals.data());
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace framelane::overlay
