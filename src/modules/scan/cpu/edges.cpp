// Scores deskewing's probes. Successive positions of a line are neighbouring bytes, so a strip of
// them is summed at once; top and bottom edges are transposed to make that so.
#include <algorithm>
#include <array>
#include <optional>

#include "modules/scan/cpu/operations.h"
#include "modules/scan/cpu/rows.h"

namespace framelane::scan::cpu {
namespace {

using Strip = std::array<int, kStripWidth>;

/// Tone::Highest in the sheet's part of a mask, with a probe's points on successive rows.
struct Field {
  Raster tones;
  Point corner;
};

/// Where a probe's points start, for those on the field's rows.
struct Line {
  int first_row = 0;
  std::vector<int> columns;
};

void trace(const Field& field, const EdgeProbe& probe, Line& line) {
  const int first = probe.first_along - field.corner.y;
  const int end = std::min(first + probe.length, field.tones.height);
  line.first_row = std::max(first, 0);
  line.columns.resize(std::max(end - line.first_row, 0));
  float across = probe.first_across;
  for (int row = first; row < end; ++row, across += probe.slope) {
    if (row >= 0) line.columns[row - line.first_row] = static_cast<int>(across) - field.corner.x;
  }
}

/// The darkness under the line when it is moved right by `offset`, `offset` + 1 and so on.
/// `tones` is a PaddedField's.
Strip darkness_from(const Raster& tones, const Line& line, int offset) {
  Strip darkness{};
  std::array<const Byte*, kRowsPerSum> starts{};
  std::array<uint16_t, kStripWidth> sums{};
  for (size_t point = 0; point < line.columns.size();) {
    int count = 0;
    for (; point < line.columns.size() && count < kRowsPerSum; ++point) {
      const int left = line.columns[point] + offset;
      const Byte* row = tones.data + tones.stride * (line.first_row + static_cast<int>(point));
      if (left >= 0 && left + kStripWidth <= tones.width) starts[count++] = row + left;
    }
    sum_strip(starts.data(), count, sums.data());
    for (int at = 0; at < kStripWidth; ++at) darkness[at] += sums[at];
  }
  return darkness;
}

int score(const Field& field, EdgeProbe probe, Line& line) {
  trace(field, probe, line);
  if (line.columns.empty()) return 0;
  // The line meets nothing before it arrives on the field, and after it has left, where it would
  // use up its positions.
  const bool rightward = probe.inward > 0;
  const auto [leftmost, rightmost] = std::minmax({line.columns.front(), line.columns.back()});
  const int arrival = std::max(0, rightward ? -rightmost : leftmost - field.tones.width);
  const int departure = rightward ? field.tones.width - leftmost : rightmost;
  probe.positions -= arrival;
  EdgeWalk walk(probe);
  for (int moved = arrival; walk.wants_more(); moved += kStripWidth) {
    if (moved > departure) return 0;
    Strip darkness = darkness_from(field.tones, line, rightward ? moved : 1 - moved - kStripWidth);
    if (!rightward) std::ranges::reverse(darkness);
    for (int at = 0; at < kStripWidth && walk.wants_more(); ++at) walk.take(darkness[at]);
  }
  return walk.score();
}

/// A copy of a field with a white strip at each end of its rows, so that no strip of positions lies
/// partly on the field and partly outside its memory.
class PaddedField {
 public:
  PaddedField(const Field& field, bool transpose) {
    Size size = field.tones.size();
    Point corner = field.corner;
    if (transpose) {
      std::swap(size.width, size.height);
      std::swap(corner.x, corner.y);
    }
    const int width = size.width + 2 * kStripWidth;
    memory_ = host_pool().allocate(size_t{1} * width * size.height);
    field_ = {{memory_->data(), width, width, size.height}, {corner.x - kStripWidth, corner.y}};
    const Raster inside = field_.tones.part(rect_at({kStripWidth, 0}, size));
    reorient(field.tones, inside, {.transpose = transpose});
    for (int y = 0; y < size.height; ++y) {
      std::fill_n(field_.tones.at(0, y), kStripWidth, kWhiteLevel);
      std::fill_n(field_.tones.at(width - kStripWidth, y), kStripWidth, kWhiteLevel);
    }
  }

  const Field& field() const { return field_; }

 private:
  std::shared_ptr<Buffer> memory_;
  Field field_;
};

}  // namespace

std::vector<int> score_edges(Raster sheet, Rect mask, std::span<const EdgeProbe> probes) {
  std::vector<int> scores(probes.size());
  const Rect inside = overlap(mask, sheet.bounds());
  if (inside.empty()) return scores;
  Tones tones(sheet, Tone::Highest);
  const Field whole{tones.of(inside), {inside.left, inside.top}};
  std::array<std::optional<PaddedField>, 2> fields;
  Line line;
  for (size_t at = 0; at < probes.size(); ++at) {
    std::optional<PaddedField>& padded = fields[probes[at].on_rows ? 0 : 1];
    if (!padded) padded.emplace(whole, !probes[at].on_rows);
    scores[at] = score(padded->field(), probes[at], line);
  }
  return scores;
}

}  // namespace framelane::scan::cpu
