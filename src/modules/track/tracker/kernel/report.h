// Giving ids, and writing the frame's tracks and their trails.
#ifndef FRAMELANE_TRACK_KERNEL_REPORT_H
#define FRAMELANE_TRACK_KERNEL_REPORT_H

#include "modules/track/tracker/kernel/scene.h"

namespace framelane::track {

template <class Block>
FL_FN void confirm_tracks(const Block& block, Scene& scene) {
  constexpr unsigned kMostIds = 0x7fffffff;
  const Column* columns = scene.scratch.columns;
  Life* lives = scene.pool.lives;
  const unsigned given = scene.ledger.ids_given;
  scene.ledger.ids_given += block.compact(
      scene.column_count,
      [&](int column) {
        const int slot = columns[column].slot;
        return slot != kSingle && lives[slot].id == Life::kUnconfirmed &&
               lives[slot].evidence >= scene.tuning.thresholds.proof;
      },
      [&](int column, int place) {
        lives[columns[column].slot].id = int((given + place) % kMostIds) + 1;
      });
}

template <class Block>
FL_FN void write_tracks(const Block& block, const Scene& scene) {
  constexpr int kLength = kernel::Trail::kLength;
  const Scratch& scratch = scene.scratch;
  const Pool& pool = scene.pool;
  const kernel::DetectionList& tracks = scene.job.tracks;
  const auto is_confirmed = [&](int column) {
    const int slot = scratch.columns[column].slot;
    return slot != kSingle && pool.lives[slot].id != Life::kUnconfirmed;
  };
  const int count = block.compact(scene.column_count, is_confirmed, [&](int column, int record) {
    const Column& detection = scratch.columns[column];
    const Box& box = detection.reported;
    Life& life = pool.lives[detection.slot];
    const int points = life.trail_points;
    const float score = scene.job.detections[detection.index].score;
    tracks[record] = {box.x1, box.y1, box.x2, box.y2, score, detection.class_id};
    tracks.tag(record) = {life.id, detection.index, life.age};
    pool.trails[detection.slot * kLength + points % kLength] = {box.centre().x, box.y2};
    life.trail_points = points + 1 < 2 * kLength ? points + 1 : kLength;
    scene.job.trails[record].count = lesser(points + 1, kLength);
    scratch.some_columns[record] = column;
    scratch.spare[record] = points;
  });
  if (block.is_first()) tracks.count() = unsigned(count);

  block.each_in_rows(count, kLength, [&](int record) {
    const int slot = scratch.columns[scratch.some_columns[record]].slot;
    return [=, ring = pool.trails + slot * kLength, newest = scratch.spare[record],
            points = scene.job.trails[record].points](int back) {
      const Point point = back <= newest ? ring[unsigned(newest - back) % kLength] : Point{};
      points[back] = {point.x, point.y};
    };
  });
  if (scene.keypoint_count == 0) return;
  block.each_in_rows(count, scene.keypoint_count, [&](int record) {
    const int first = scratch.some_columns[record] * scene.keypoint_count;
    return [keypoints = tracks.keypoints(record), xs = scratch.xs + first, ys = scratch.ys + first,
            confidences = scratch.confidences + first](int number) {
      keypoints[number] = {xs[number], ys[number], confidences[number]};
    };
  });
}

}  // namespace framelane::track

#endif
