// What the matches do to the pool: tracks go on, are missed, or start.
#ifndef FRAMELANE_TRACK_KERNEL_LIVES_H
#define FRAMELANE_TRACK_KERNEL_LIVES_H

#include "modules/track/tracker/kernel/scene.h"

namespace framelane::track {

FL_FN float evidence_of(const Thresholds& thresholds, const Column& detection) {
  return detection.score - thresholds.birth + thresholds.credit;
}

template <class Block>
FL_FN void continue_tracks(const Block& block, const Scene& scene) {
  constexpr float kScoreGain = 0.4F;
  // An unconfirmed track waits through these, as a detector may run on only some frames.
  constexpr int kMostEmptyFrames = 9;
  const Tuning& tuning = scene.tuning;
  const Pool& pool = scene.pool;
  block.each(scene.row_count, [&](int row) {
    const Row& track = scene.scratch.rows[row];
    Life& life = pool.lives[track.slot];
    life.missed = track.column == kSingle ? track.missed + 1 : 0;
    if (track.column == kSingle) {
      const bool is_excused = scene.column_count == 0 && track.missed < kMostEmptyFrames;
      if (!track.is_confirmed && !is_excused) life.id = Life::kFree;
      return;
    }
    Column& detection = scene.scratch.columns[track.column];
    BoxFilter filter = pool.boxes[track.slot];
    filter.note_step(tuning.box, pool.last_boxes[track.slot], detection.box,
                     track.missed + scene.job.elapsed);
    filter.update(tuning.box, detection.box, detection.score);
    pool.boxes[track.slot] = filter;
    pool.last_boxes[track.slot] = detection.box;
    life.score = track.score + kScoreGain * (detection.score - track.score);
    if (detection.score >= tuning.thresholds.birth) life.unproven = 0;
    if (!track.is_confirmed) life.evidence += evidence_of(tuning.thresholds, detection);
    detection.slot = track.slot;
    detection.speed = filter.speed();
    if (scene.settings.smooths) detection.reported = filter.smoothed(tuning.box, detection.box);
  });
}

FL_FN bool would_start(const Scene& scene, const Column& detection) {
  const Thresholds& thresholds = scene.tuning.thresholds;
  if (detection.row != kSingle || detection.score < thresholds.birth) return false;
  for (int row = 0; row < scene.row_count; ++row) {
    const Row& track = scene.scratch.rows[row];
    if (track.column != kSingle && track.class_id == detection.class_id &&
        iou(track.box, detection.box) > thresholds.crowding) {
      return false;
    }
  }
  return true;
}

/// For more newcomers than free slots. Matched tracks stay; then come the newcomers by score, and
/// last the lost tracks, the most recently seen first. Returns how many newcomers are left in
/// `some_columns`.
template <class Block>
FL_FN int make_room(const Block& block, const Scene& scene, int newcomers) {
  const Scratch& scratch = scene.scratch;
  const auto key = [&](int item) -> Key {
    if (item < newcomers)
      return key_of(1 + scratch.columns[scratch.some_columns[item]].score, item);
    const Row& track = scratch.rows[item - newcomers];
    return key_of(track.column != kSingle ? 3 : 1 / float(track.missed + 2), item);
  };
  const int claims = newcomers + scene.row_count;
  const Key bar = bar_for(block, claims, scene.settings.max_tracks, key);
  note_overflow(block, scene.job);
  block.each(scene.row_count, [&](int row) {
    if (key(newcomers + row) <= bar) scene.pool.lives[scratch.rows[row].slot].id = Life::kFree;
  });
  const int kept = block.compact(
      newcomers, [&](int item) { return key(item) > bar; },
      [&](int item, int place) { scratch.spare[place] = scratch.some_columns[item]; });
  block.each(kept, [&](int place) { scratch.some_columns[place] = scratch.spare[place]; });
  return kept;
}

/// Newcomers take the lowest free slots, which keeps the pool dense.
template <class Block>
FL_FN void start_tracks(const Block& block, Scene& scene) {
  const Scratch& scratch = scene.scratch;
  const Pool& pool = scene.pool;
  const Tuning& tuning = scene.tuning;
  int newcomers = block.compact(
      scene.column_count, [&](int column) { return would_start(scene, scratch.columns[column]); },
      [&](int column, int place) { scratch.some_columns[place] = column; });
  if (newcomers == 0) return;
  const int max_tracks = scene.settings.max_tracks;
  if (scene.row_count + newcomers > max_tracks) newcomers = make_room(block, scene, newcomers);
  if (newcomers == 0) return;

  const int used = scene.ledger.slots_used;
  const auto is_free = [&](int slot) { return slot >= used || pool.lives[slot].id == Life::kFree; };
  block.compact(lesser(used + newcomers, max_tracks), is_free, [&](int slot, int place) {
    if (place >= newcomers) return;
    Column& detection = scratch.columns[scratch.some_columns[place]];
    detection.slot = slot;
    // Whatever is there from the start needs no proof.
    const float evidence = scene.job.starts_stream ? tuning.thresholds.proof
                                                   : evidence_of(tuning.thresholds, detection);
    pool.lives[slot] = {
        Life::kUnconfirmed, detection.class_id, 0, 0, 0, 0, detection.score, evidence};
    pool.boxes[slot] = BoxFilter::start(tuning.box, detection.box, scene.job.pace);
    pool.last_boxes[slot] = detection.box;
  });
  const int last_slot = scratch.columns[scratch.some_columns[newcomers - 1]].slot;
  scene.ledger.slots_used = greater(used, last_slot + 1);
}

/// Updates or starts the filters of every column's track, and leaves the keypoints to report.
template <class Block>
FL_FN void follow_keypoints(const Block& block, const Scene& scene) {
  const Scratch& scratch = scene.scratch;
  const int followed = block.compact(
      scene.column_count, [&](int column) { return scratch.columns[column].slot != kSingle; },
      [&](int column, int place) { scratch.spare[place] = column; });
  const KeypointModel model = scene.tuning.keypoint;
  const KeypointPlanes planes = scene.pool.keypoints;
  const int count = scene.keypoint_count;
  const float pace = scene.job.pace;
  const float smoothing = scene.settings.smooths ? 1 : 0;
  block.each_in_rows(followed, count, [&](int place) {
    const int column = scratch.spare[place];
    const Column& detection = scratch.columns[column];
    return [=, first = detection.slot * count, goes_on = detection.row != kSingle,
            speed = detection.speed, area = detection.box.area(), xs = scratch.xs + column * count,
            ys = scratch.ys + column * count,
            confidences = scratch.confidences + column * count](int number) {
      const kernel::Keypoint seen{xs[number], ys[number], confidences[number]};
      // A new track's slot may hold anything.
      const float trust = pick(goes_on, planes.plane(KeypointPlanes::kTrust)[first + number], 0);
      const bool is_known = trust >= KeypointFilter::kLeastConfidence;
      KeypointFilter filter = KeypointFilter::start(model, seen, speed, area, pace);
      planes.load_if(is_known, first + number, filter);
      filter.update(model, {seen.x, seen.y, pick(is_known, seen.confidence, 0)}, area);
      planes.store(first + number, filter);
      const bool is_smoothed = smoothing * seen.confidence > 0;
      xs[number] = pick(is_smoothed, filter.x.of[0], seen.x);
      ys[number] = pick(is_smoothed, filter.y.of[0], seen.y);
    };
  });
}

}  // namespace framelane::track

#endif
