// The passes that decode a frame: find_candidates, locate_people for BoxCoding::Peaks only, and
// select_detections. On a GPU each is one kernel for a whole batch.
#ifndef FRAMELANE_VISION_DECODE_KERNEL_PASSES_H
#define FRAMELANE_VISION_DECODE_KERNEL_PASSES_H

#include "modules/vision/decode/kernel/overlap.h"
#include "modules/vision/decode/kernel/peaks.h"
#include "modules/vision/decode/kernel/results.h"

namespace framelane::vision::decode {

/// Which of the blocks that share a frame's pass this is.
struct Share {
  int number = 0;
  int count = 1;
};

FL_FN void find_box(const Settings& settings, Job& job, int candidate) {
  const Cell cell = cell_of(settings.heads, job.tensors, candidate);
  const BestClass best = score_at(settings.heads, cell, settings.threshold);
  if (best.value <= settings.threshold || !settings.wants(best.number)) return;
  Detection detection = box_at(settings.heads, cell);
  if (!job.shows(detection)) return;
  detection.score = best.value;
  detection.class_id = best.number;
  job.candidates[candidate] = detection;
  job.keys[take_number(job.found)] = key_of(best.value, candidate);
}

template <class AnyBlock>
FL_FN void find_candidates(const AnyBlock& block, Share share, const Settings& settings, Job& job) {
  const int total = settings.heads.candidate_count;
  const int most = (total + share.count - 1) / share.count;
  const int first = share.number * most;
  block.each(total - first < most ? total - first : most, [&](int item) {
    if (settings.heads.box_coding == BoxCoding::Peaks)
      return find_peak(settings, job, first + item);
    find_box(settings, job, first + item);
  });
}

template <class AnyBlock>
FL_FN void locate_people(const AnyBlock& block, Share share, const Settings& settings,
                         const Job& job) {
  for (int listed = share.number; listed < job.found; listed += share.count) {
    locate_person(block, settings, job, listed);
  }
}

/// Greedy suppression, by one block. Each round strikes out what the last winner suppresses and
/// finds the best of the rest, so nothing is sorted and no flood of candidates need be cut short.
template <class AnyBlock>
FL_FN void select_detections(const AnyBlock& block, const Settings& settings, const Job& job) {
  const int listed = job.found < settings.candidate_room ? job.found : settings.candidate_room;
  Key winner = 0;
  int count = 0;
  for (; count < settings.top_k; ++count) {
    winner = block.greatest(listed, [&](int item, Key /*bar*/) -> Key {
      const Key key = job.keys[item];
      if (key == 0 || winner == 0) return key;
      if (key != winner && !suppresses(settings, job, index_of(winner), index_of(key))) return key;
      job.keys[item] = 0;
      return 0;
    });
    if (winner == 0) break;
    if (block.is_first()) job.winners[count] = index_of(winner);
  }
  block.meet();
  if (settings.writes_sima) return write_sima(block, settings, job, count);
  write_records(block, settings.heads, job, count);
}

}  // namespace framelane::vision::decode

#endif
