// What the phases of tracking one frame share.
#ifndef FRAMELANE_TRACK_KERNEL_SCENE_H
#define FRAMELANE_TRACK_KERNEL_SCENE_H

#include "modules/track/tracker/kernel/memory.h"

namespace framelane::track {

/// One frame. All pointers are to memory that the device that tracks can use.
struct Job {
  unsigned char* state;  ///< The stream's Pool, and then room for its largest Scratch.
  kernel::DetectionList detections;
  kernel::DetectionList tracks;
  kernel::Trail* trails;
  int* overflowed;  ///< Set to 1 if anything is dropped for lack of room.
  int detection_room;
  int elapsed;   ///< Frames since the last one that was tracked.
  int patience;  ///< Tuning::patience, in frames.
  float pace;    ///< See BoxFilter.
  bool starts_stream;
  bool leads;  ///< Whether it is its stream's first in the batch.
  int next;    ///< Its stream's next job in the batch, or zero.
};

/// Every thread has a copy, and they all agree.
struct Scene {
  const Settings& settings;
  const Tuning& tuning;
  const Job& job;
  Pool pool;
  Scratch scratch;
  Ledger ledger;
  int keypoint_count;
  int row_count = 0;
  int column_count = 0;
};

/// Calls `work(row, column, team)` where the boxes share some height, and are less than the row's
/// `reach` apart.
template <class Block, class Work>
FL_FN void each_near_pair(const Block& block, const Scene& scene, const Work& work) {
  const auto gate_for = [&](int row) {
    return [box = scene.scratch.rows[row].box, reach = scene.scratch.rows[row].reach,
            edges = scene.scratch.edges, stride = scene.scratch.edge_stride](int column) {
      const Box other{edges[column], edges[stride + column], edges[2 * stride + column],
                      edges[3 * stride + column]};
      return lesser(shared_width(box, other) + reach, shared_height(box, other)) > 0;
    };
  };
  block.each_pair(scene.row_count, scene.column_count, gate_for, work);
}

/// Exactly `room` of the keys are greater than the result, if more than that many are not zero.
template <class Block, class KeyOf>
FL_FN Key bar_for(const Block& block, int count, int room, const KeyOf& key) {
  Key bar = 0;
  for (Key bit = Key{1} << 62; bit != 0; bit >>= 1) {
    const auto reaches = [&](int item) { return key(item) >= (bar | bit); };
    if (block.compact(count, reaches, [](int, int) {}) > room) bar |= bit;
  }
  return bar;
}

template <class Block>
FL_FN void note_overflow(const Block& block, const Job& job) {
  if (!block.is_first()) return;
#ifdef __CUDACC__
  *static_cast<volatile int*>(job.overflowed) = 1;
#else
  __atomic_store_n(job.overflowed, 1, __ATOMIC_RELAXED);
#endif
}

}  // namespace framelane::track

#endif
