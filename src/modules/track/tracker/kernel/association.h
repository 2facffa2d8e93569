// Matching in three rounds: high scores, low scores, and then unconfirmed and lost tracks.
#ifndef FRAMELANE_TRACK_KERNEL_ASSOCIATION_H
#define FRAMELANE_TRACK_KERNEL_ASSOCIATION_H

#include "modules/track/tracker/kernel/benefit.h"

namespace framelane::track {

enum class Round { High, Low, Rest };

FL_FN bool takes_part(Round round, const Row& track) {
  if (track.column != kSingle) return false;
  return round == Round::Rest ? !track.is_confirmed || track.missed > 0 : track.is_confirmed;
}

FL_FN int allowance(const Allowances& allowances, Round round, const Row& track) {
  const float of_rest = track.is_confirmed ? allowances.lost : allowances.unconfirmed;
  const float of_first = round == Round::High ? allowances.high : allowances.low;
  return int(kBenefitUnit * (round == Round::Rest ? of_rest : of_first));
}

template <class Block>
FL_FN void match(const Block& block, const Scene& scene, Round round) {
  const Scratch& scratch = scene.scratch;
  const int column_count = block.compact(
      scene.column_count,
      [&](int column) {
        const Column& detection = scratch.columns[column];
        const bool is_low = detection.score < scene.tuning.thresholds.high;
        return detection.row == kSingle && is_low == (round == Round::Low);
      },
      [&](int column, int place) { scratch.some_columns[place] = column; });
  if (column_count == 0) return;
  const int row_count = block.compact(
      scene.row_count, [&](int row) { return takes_part(round, scratch.rows[row]); },
      [&](int row, int place) {
        scratch.some_rows[place] = {row,
                                    allowance(scene.tuning.allowances, round, scratch.rows[row])};
      });
  if (row_count == 0) return;

  const Side rows{scratch.row_parties, row_count};
  pair_off(block, rows, {scratch.column_parties, column_count},
           [benefits = scratch.benefits, entrants = scratch.some_rows,
            columns = scratch.some_columns, width = scene.column_count](int first, int second) {
             const Entrant entrant = entrants[first];
             return greater(benefits[entrant.row * width + columns[second]] + entrant.allowance, 0);
           });
  block.each(row_count, [&](int place) {
    if (rows[place].partner == kSingle) return;
    const int row = scratch.some_rows[place].row;
    const int column = scratch.some_columns[rows[place].partner];
    scratch.rows[row].column = column;
    scratch.columns[column].row = row;
  });
}

/// Sets the rows' `column` and the columns' `row`.
template <class Block>
FL_FN void associate(const Block& block, const Scene& scene) {
  if (scene.row_count == 0 || scene.column_count == 0) return;
  weigh_pairs(block, scene);
  FL_ROLLED
  for (int round = 0; round <= int(Round::Rest); ++round) match(block, scene, Round(round));
}

}  // namespace framelane::track

#endif
