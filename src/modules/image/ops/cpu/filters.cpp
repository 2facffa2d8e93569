#include "modules/image/ops/cpu/filters.h"

#include <array>
#include <cmath>
#include <list>
#include <numeric>
#include <optional>
#include <tuple>

#include "modules/image/ops/cpu/band_resample.h"
#include "modules/image/ops/cpu/byte_resample.h"
#include "modules/image/ops/cpu/filter_rows.h"

namespace framelane::ops::cpu {
namespace {

FilterTable make_table(const kernel::ResizeAxis& axis, FilterWeight weight) {
  FilterTable table;
  for (int to = 0; to < axis.output; ++to) {
    table.taps = std::max(table.taps, axis.end(to) - axis.begin(to));
  }
  table.first.resize(axis.output);
  table.weights.resize(static_cast<size_t>(axis.output) * table.taps);
  for (int to = 0; to < axis.output; ++to) {
    const int begin = axis.begin(to);
    table.first[to] = std::min(begin, axis.input - table.taps);
    const size_t start = static_cast<size_t>(to) * table.taps + (begin - table.first[to]);
    const std::span<float> weights(&table.weights[start], axis.end(to) - begin);
    int from = begin;
    for (float& value : weights) value = weight(axis, axis.distance(from++, to));
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (float& value : weights) value /= total;
  }
  return table;
}

/// One axis of a resize, in each form that has been asked for.
class AxisTables {
 public:
  explicit AxisTables(FilterTable table) : table_(std::move(table)) {}

  const FilterTable& plain() const { return table_; }

  /// For one or two channels.
  const ShuffleTable& shuffles(int channels) {
    std::optional<ShuffleTable>& kept = shuffles_[channels - 1];
    if (!kept) kept = make_shuffle_table(table_, channels);
    return *kept;
  }

  FixedFilter fixed() {
    if (doubled_.empty()) doubled_ = doubled_weights(table_);
    return {table_, doubled_};
  }

 private:
  FilterTable table_;
  std::vector<uint32_t> doubled_;
  std::array<std::optional<ShuffleTable>, 2> shuffles_;
};

/// From this thread's most recently used tables, so it outlives the next call.
AxisTables& tables_for(const kernel::ResizeAxis& axis, FilterWeight weight) {
  constexpr size_t kKeptTables = 8;
  using Key = std::tuple<int, int, int, int, FilterWeight>;
  thread_local std::list<std::pair<Key, AxisTables>> recent;

  const Key key{axis.input, axis.output, axis.reach, axis.plateau, weight};
  const auto found = std::find_if(recent.begin(), recent.end(),
                                  [&](const auto& entry) { return entry.first == key; });
  if (found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    recent.emplace_front(key, make_table(axis, weight));
    if (recent.size() > kKeptTables) recent.pop_back();
  }
  return recent.front().second;
}

/// Lists the rows of `in` that make output row `y`.
void list_rows(const PlaneView& in, const FilterTable& table, int y,
               std::vector<WeightedRow>& rows) {
  rows.clear();
  for (int k = 0; k < table.taps; ++k) {
    const float weight = table.weights[static_cast<size_t>(y) * table.taps + k];
    if (weight != 0) rows.push_back({in.row(table.first[y] + k), weight});
  }
}

int mirror(int position, int size) {
  return kernel::apply_border<kernel::Border::Mirror>(position, size);
}

/// Fills in `radius` pixels before and after a row as wide as `plane`.
template <class T>
void mirror_ends(T* row, const PlaneView& plane, int radius) {
  const int width = plane.size.width;
  for (int k = 1; k <= radius; ++k) {
    for (const int x : {-k, width - 1 + k}) {
      std::copy_n(row + mirror(x, width) * plane.channels, plane.channels,
                  row + x * plane.channels);
    }
  }
}

void blur_in_fixed_point(const PlaneView& in, std::span<const float> weights,
                         const PlaneView& out) {
  const int radius = static_cast<int>(weights.size()) - 1;
  std::array<int16_t, kMaxFixedRadius + 1> storage{};
  const std::span<int16_t> fixed(storage.data(), weights.size());
  for (int k = 0; k <= radius; ++k) fixed[k] = std::min(std::lround(weights[k] * 32768), 32767L);

  const size_t margin = padded(radius * in.channels);
  int16_t* middle = scratch<int16_t>(in.row_samples() + 2 * margin) + margin;
  std::array<const uint8_t*, 2 * kMaxFixedRadius + 1> rows{};
  for (int y = 0; y < in.size.height; ++y) {
    for (int k = -radius; k <= radius; ++k)
      rows[radius + k] = in.row(mirror(y + k, in.size.height));
    blur_down_fixed(rows.data(), fixed, in.row_samples(), middle);
    mirror_ends(middle, in, radius);
    blur_across_fixed(middle, in.channels, fixed, in.row_samples(), out.row(y));
  }
}

void blur_in_floats(const PlaneView& in, std::span<const float> weights, const PlaneView& out) {
  const int radius = static_cast<int>(weights.size()) - 1;
  std::vector<float> taps(weights.rbegin(), weights.rend());
  taps.insert(taps.end(), weights.begin() + 1, weights.end());

  const size_t margin = padded(radius * in.channels);
  const size_t length = padded(in.row_samples());
  float* result = scratch<float>(2 * (length + margin));
  float* middle = result + length + margin;
  std::vector<WeightedRow> rows(taps.size());
  for (int y = 0; y < in.size.height; ++y) {
    for (int k = 0; k <= 2 * radius; ++k) {
      rows[k] = {in.row(mirror(y + k - radius, in.size.height)), taps[k]};
    }
    sum_rows(in, rows, middle);
    mirror_ends(middle, in, radius);
    convolve_row(middle - radius * in.channels, in.channels, taps, in.row_samples(), result);
    store_row(result, out, y);
  }
}

void resample_in_floats(const PlaneView& in, const FilterTable& columns, const FilterTable& lines,
                        const PlaneView& out) {
  const size_t input_floats = Band::floats(in.row_samples());
  float* memory = scratch<float>(input_floats + Band::floats(out.row_samples()));
  const Band summed{memory, in.row_samples()};
  const Band result{memory + input_floats, out.row_samples()};

  std::vector<WeightedRow> rows;
  for (int top = 0; top < out.size.height; top += kBandRows) {
    const int count = std::min(kBandRows, out.size.height - top);
    for (int i = 0; i < count; ++i) {
      list_rows(in, lines, top + i, rows);
      sum_rows(in, rows, summed.row(i));
    }
    resample_band(summed, columns, in.channels, result);
    for (int i = 0; i < count; ++i) store_row(result.row(i), out, top + i);
  }
}

}  // namespace

void resample_plane(const PlaneView& in, const kernel::ResizeAxis& across,
                    const kernel::ResizeAxis& down, FilterWeight weight, const PlaneView& out,
                    Arithmetic arithmetic) {
  AxisTables& columns = tables_for(across, weight);
  AxisTables& rows = tables_for(down, weight);
  const FilterTable& lines = rows.plain();
  const bool takes_words = arithmetic == Arithmetic::Fastest && in.depth.bytes == 1;
  if (takes_words && in.channels <= 2 && lines.taps <= kMostByteTaps &&
      std::min(in.row_samples(), out.row_samples()) >= ShuffleTable::kWindow) {
    const ShuffleTable& shuffles = columns.shuffles(in.channels);
    if (shuffles.taps > 0) return resample_bytes(in, shuffles, lines, out);
  }
  if (takes_words && !in.has_alpha() &&
      std::max(columns.plain().taps, lines.taps) <= kMostBandTaps &&
      in.row_samples() >= kNarrowestBandInput && out.row_samples() >= kNarrowestBandOutput) {
    return resample_in_bands(in, columns.fixed(), rows.fixed(), out);
  }
  resample_in_floats(in, columns.plain(), lines, out);
}

void halve_plane(const PlaneView& in, const PlaneView& out) {
  for (int y = 0; y < out.size.height; ++y) {
    halve_rows(in.row(2 * y), in.row(2 * y + 1), out.size.width, in.channels, in.depth, out.row(y));
  }
}

void blur_plane(const PlaneView& in, std::span<const float> weights, const PlaneView& out) {
  if (in.depth.bytes == 1 && !in.has_alpha() && in.row_samples() >= kMinFixedSamples &&
      weights.size() > 1 && weights.size() <= kMaxFixedRadius + 1) {
    blur_in_fixed_point(in, weights, out);
  } else {
    blur_in_floats(in, weights, out);
  }
}

}  // namespace framelane::ops::cpu
