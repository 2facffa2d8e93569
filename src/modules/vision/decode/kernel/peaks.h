// MoveNet MultiPose: people are peaks of a heat map, and their keypoints are sought in others.
// Positions are in cells, and its tensors give y before x.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_PEAKS_H
#define FRAMELANE_VISION_DECODE_KERNEL_PEAKS_H

#include "modules/vision/decode/kernel/job.h"

namespace framelane::vision::decode {

constexpr int kPeakRadius = 2;
/// A keypoint counts towards a person's score from this confidence.
constexpr float kLeastCountedConfidence = 0.127F;
/// Heat falls by a factor e at this squared distance from a guess, for each cell of the short side.
constexpr float kGuessSpread = 0.3F;

/// Lists the cell if it is a peak. Of equal neighbours only the first is one. A person's score is
/// at most the peak's, so those that are not above the threshold can be passed over.
FL_FN void find_peak(const Settings& settings, Job& job, int candidate) {
  const Cell cell = cell_of(settings.heads, job.tensors, candidate);
  const Grid& grid = cell.grid;
  const auto key_at = [&](int x, int y) {
    const float heat = Cell{grid, job.tensors, x, y}.at(grid.objectness, 0);
    return key_of(probability(settings.heads, heat), y * grid.width + x);
  };
  const Key key = key_at(cell.x, cell.y);
  if (score_of(key) <= settings.threshold) return;
  for (int y = cell.y - kPeakRadius; y <= cell.y + kPeakRadius; ++y) {
    for (int x = cell.x - kPeakRadius; x <= cell.x + kPeakRadius; ++x) {
      if (x >= 0 && y >= 0 && x < grid.width && y < grid.height && key_at(x, y) > key) return;
    }
  }
  job.peaks[take_number(job.found)] = key;
}

/// In cells, and within the grid. NaN leaves it empty.
FL_FN Detection box_of_peak(const Heads& heads, const Cell& peak) {
  const Grid& grid = peak.grid;
  const Detection box =
      box_around(peak.x + peak.at(heads.box_offsets, 1), peak.y + peak.at(heads.box_offsets, 0),
                 fmaxf(peak.at(grid.box, 1), 0.0F), fmaxf(peak.at(grid.box, 0), 0.0F));
  const auto within = [](float position, float size) { return fminf(fmaxf(position, 0.0F), size); };
  return {within(box.x1, grid.width), within(box.y1, grid.height), within(box.x2, grid.width),
          within(box.y2, grid.height)};
}

/// The hottest cell of the box near the peak's guess; or the guess, with no confidence.
template <class AnyBlock>
FL_FN Keypoint seek_keypoint(const AnyBlock& block, const Heads& heads, const Cell& peak,
                             const Detection& box, int number) {
  const Grid& grid = peak.grid;
  const float guess_x = peak.x + peak.at(grid.keypoints, 2 * number + 1);
  const float guess_y = peak.y + peak.at(grid.keypoints, 2 * number);
  const float spread = kGuessSpread * fminf(grid.width, grid.height);
  const int left = int(ceilf(box.x1));
  const int top = int(ceilf(box.y1));
  const int columns = int(ceilf(box.x2)) - left;
  const int rows = int(ceilf(box.y2)) - top;
  const auto cell_at = [&](int item) {
    return Cell{grid, peak.content, left + item % columns, top + item / columns};
  };
  const int cells = columns > 0 && rows > 0 ? columns * rows : 0;
  const Key best = block.greatest(cells, [&](int item, Key bar) -> Key {
    const Cell cell = cell_at(item);
    const float heat = probability(heads, cell.at(heads.keypoint_heat, number));
    if (heat < score_of(bar)) return 0;
    const float across = cell.x - guess_x;
    const float down = cell.y - guess_y;
    const float weighted = heat * expf(-(across * across + down * down) / spread);
    return weighted > 0 ? key_of(weighted, item) : 0;
  });
  if (best == 0) return {guess_x * grid.stride_x, guess_y * grid.stride_y, 0};
  const Cell cell = cell_at(index_of(best));
  return {(cell.x + cell.at(heads.keypoint_offsets, 2 * number + 1)) * grid.stride_x,
          (cell.y + cell.at(heads.keypoint_offsets, 2 * number)) * grid.stride_y, score_of(best)};
}

/// Makes a candidate of the listed peak, unless there is no room at its rank.
template <class AnyBlock>
FL_FN void locate_person(const AnyBlock& block, const Settings& settings, const Job& job,
                         int listed) {
  const Heads& heads = settings.heads;
  const Key key = job.peaks[listed];
  int rank = 0;
  for (int other = 0; other < job.found; ++other) {
    if (job.peaks[other] > key && ++rank == settings.candidate_room) return;
  }
  const Cell peak = cell_of(heads, job.tensors, index_of(key));
  const Detection box = box_of_peak(heads, peak);
  float total = 0;
  int counted = 0;
  for (int number = 0; number < heads.keypoint_count; ++number) {
    const Keypoint keypoint = seek_keypoint(block, heads, peak, box, number);
    if (block.is_first()) job.keypoints[rank * heads.keypoint_count + number] = keypoint;
    if (keypoint.confidence <= kLeastCountedConfidence) continue;
    total += keypoint.confidence;
    ++counted;
  }
  if (!block.is_first()) return;
  const Grid& grid = peak.grid;
  const Detection person{box.x1 * grid.stride_x, box.y1 * grid.stride_y, box.x2 * grid.stride_x,
                         box.y2 * grid.stride_y,
                         counted > 0 ? score_of(key) * (total / counted) : 0.0F};
  job.candidates[rank] = person;
  const bool passes = person.score > settings.threshold && job.shows(person);
  job.keys[rank] = passes ? key_of(person.score, rank) : 0;
}

}  // namespace framelane::vision::decode

#endif
