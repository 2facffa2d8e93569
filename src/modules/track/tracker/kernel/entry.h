// Tracking a frame, and a block's share of a batch.
#ifndef FRAMELANE_TRACK_KERNEL_ENTRY_H
#define FRAMELANE_TRACK_KERNEL_ENTRY_H

#include "modules/track/tracker/kernel/association.h"
#include "modules/track/tracker/kernel/forecast.h"
#include "modules/track/tracker/kernel/intake.h"
#include "modules/track/tracker/kernel/lives.h"
#include "modules/track/tracker/kernel/report.h"

namespace framelane::track {

/// Memory of the block's own, which holds the Scratch whenever that fits.
struct FastMemory {
  unsigned char* start = nullptr;
  unsigned size = 0;
};

template <class Block>
FL_FN void track_frame(const Block& block, const Settings& settings, const Job& job,
                       FastMemory fast = {}) {
  const int keypoint_count = job.detections.keypoint_count;
#ifdef __CUDACC__
  __builtin_assume(__isGlobal(job.state));
#endif
  Carver lasting{job.state};
  const Pool pool(lasting, settings.max_tracks, keypoint_count);
  const Ledger ledger = job.starts_stream ? Ledger{} : *pool.ledger;
  const int count = int(lesser(job.detections.count(), unsigned(job.detection_room)));

  const int most_columns = lesser(count, settings.max_detections());
  Carver measure{nullptr};
  static_cast<void>(Scratch(measure, ledger.slots_used, most_columns, keypoint_count));
  Carver working{measure.used <= fast.size ? fast.start : job.state + lasting.used};
  Scene scene{settings,
              settings.tuning(keypoint_count),
              job,
              pool,
              Scratch(working, ledger.slots_used, most_columns, keypoint_count),
              ledger,
              keypoint_count};

  take_detections(block, scene, count);
  forecast(block, scene);
  associate(block, scene);
  continue_tracks(block, scene);
  start_tracks(block, scene);
  if (keypoint_count > 0) follow_keypoints(block, scene);
  confirm_tracks(block, scene);
  write_tracks(block, scene);
  if (block.is_first()) *pool.ledger = scene.ledger;
  block.meet();
}

template <class Block, class T>
FL_FN void copy_words(const Block& block, T& to, const T& from) {
#ifdef __CUDACC__
  using Word = unsigned;
#else
  using Word = unsigned char;  // The host's compiler lets no wider type alias.
#endif
  FL_ROLLED
  for (int word = block.rank(); word < int(sizeof(T) / sizeof(Word)); word += block.size()) {
    reinterpret_cast<Word*>(&to)[word] = reinterpret_cast<const Word*>(&from)[word];
  }
}

/// A block's own copy of its parameters, which it reads all the time.
struct Orders {
  Settings settings;
  Job job;
};

/// `parameters` holds the Settings, and then a Job for each block. The block of a stream's first
/// job does all of that stream's jobs, in order.
template <class Block>
FL_FN void track_batch(const Block& block, int number, const unsigned char* parameters,
                       Orders& orders, FastMemory fast) {
  const auto* settings = reinterpret_cast<const Settings*>(parameters);
  const auto* jobs = reinterpret_cast<const Job*>(settings + 1);
  const bool leads = jobs[number].leads;
  copy_words(block, orders.settings, *settings);
  do {
    const int next = jobs[number].next;
    copy_words(block, orders.job, jobs[number]);
    block.meet();
    if (!leads) return;
    track_frame(block, orders.settings, orders.job, fast);
    number = next;
  } while (number != 0);
}

}  // namespace framelane::track

#endif
