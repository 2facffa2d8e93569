// Moving the tracks on to the frame's time, and with the camera.
#ifndef FRAMELANE_TRACK_KERNEL_FORECAST_H
#define FRAMELANE_TRACK_KERNEL_FORECAST_H

#include "modules/track/tracker/kernel/scene.h"

namespace framelane::track {

/// Frees the tracks whose time is up, and makes a row of each of the others.
template <class Block>
FL_FN void advance_tracks(const Block& block, Scene& scene) {
  constexpr int kGreatestAge = 2000000000;
  const Job& job = scene.job;
  const Pool& pool = scene.pool;
  const auto survives = [&](int slot) {
    Life& life = pool.lives[slot];
    if (life.id == Life::kFree) return false;
    life.age = lesser(life.age + job.elapsed, kGreatestAge);
    life.unproven += job.elapsed;
    if (life.unproven - 1 > job.patience) life.id = Life::kFree;
    return life.id != Life::kFree;
  };
  const auto make_row = [&](int slot, int row) {
    const BoxModel& model = scene.tuning.box;
    const Life life = pool.lives[slot];
    const Box last_box = pool.last_boxes[slot];
    BoxFilter filter = pool.boxes[slot];
    for (int frame = 0; frame < job.elapsed; ++frame) filter.predict(model, last_box, job.pace);
    pool.boxes[slot] = filter;
    Row& made = scene.scratch.rows[row];
    made.box = filter.coordinates().box(model.anchor);
    made.reach = 0;
    made.score = life.score;
    made.class_id = life.class_id;
    made.missed = life.missed;
    made.slot = slot;
    made.column = kSingle;
    made.is_confirmed = life.id != Life::kUnconfirmed;
    scene.scratch.nearest[row] = 0;
  };
  const int count = block.compact(scene.ledger.slots_used, survives, make_row);
  scene.row_count = count;
  scene.ledger.slots_used = count > 0 ? scene.scratch.rows[count - 1].slot + 1 : 0;
}

/// Lists how far each track that is in view lies from the strong detection that it overlaps most.
template <class Block>
FL_FN int list_offsets(const Block& block, const Scene& scene) {
  constexpr float kLeastOverlap = 0.15F;
  const Scratch& scratch = scene.scratch;
  const float high = scene.tuning.thresholds.high;
  each_near_pair(block, scene, [&](int row, int column, const typename Block::Team& team) {
    const Row& track = scratch.rows[row];
    const Column& detection = scratch.columns[column];
    if (team.rank() > 0 || !track.is_confirmed || track.missed > 0 || detection.score < high ||
        track.class_id != detection.class_id) {
      return;
    }
    const float overlap = iou(track.box, detection.box);
    if (overlap > kLeastOverlap) block.raise_to(scratch.nearest[row], key_of(overlap, column));
  });
  return block.compact(
      scene.row_count, [&](int row) { return scratch.nearest[row] != 0; },
      [&](int row, int place) {
        const Point from = scratch.rows[row].box.centre();
        const Point to = scratch.columns[item_of(scratch.nearest[row])].box.centre();
        scratch.offsets[place] = {to.x - from.x, to.y - from.y};
      });
}

/// The median offset, which is believed the more, the more tracks bear witness.
template <class Block>
FL_FN Point common_movement(const Block& block, const Scene& scene) {
  const int count = list_offsets(block, scene);
  if (count < 2) return {0, 0};
  const Point* offsets = scene.scratch.offsets;
  Point* medians = scene.scratch.medians;
  block.each_in_teams(count, [&](int place, const typename Block::Team& team) {
    const Point own = offsets[place];
    int x_rank = 0;
    int y_rank = 0;
    FL_ROLLED
    for (int other = team.rank(); other < count; other += team.size()) {
      const Point offset = offsets[other];
      x_rank += int(offset.x < own.x) + (int(offset.x == own.x) & int(other < place));
      y_rank += int(offset.y < own.y) + (int(offset.y == own.y) & int(other < place));
    }
    x_rank = team.sum(x_rank);
    y_rank = team.sum(y_rank);
    if (team.rank() > 0) return;
    for (int upper = 0; upper < 2; ++upper) {
      if (x_rank == (count - 1 + upper) / 2) medians[upper].x = own.x;
      if (y_rank == (count - 1 + upper) / 2) medians[upper].y = own.y;
    }
  });
  const float belief = float(count - 1) / (float(count - 1) + scene.tuning.camera.caution) / 2;
  return {belief * (medians[0].x + medians[1].x), belief * (medians[0].y + medians[1].y)};
}

/// Fills in what weighing a row against a column needs of the track.
FL_FN void describe(const Scene& scene, const BoxFilter& filter, const Box& last_box, Row& row) {
  constexpr float kReach = 3;  // Standard deviations.
  constexpr float kUsualVariance = 0.002F;
  const BoxModel& model = scene.tuning.box;
  const Cues& cues = scene.tuning.cues;
  const Coordinates expected = filter.coordinates();
  const auto variance = [&](int axis) {
    return filter.axes[axis].position_variance +
           square(model.axes[axis].measurement_noise) * expected.unit(axis);
  };
  const float side_variance = variance(kX) + variance(kWidth) / 4;
  row.box = expected.box(model.anchor);
  row.speed = filter.speed();
  row.last_centre = last_box.centre();
  row.reach = kReach * sqrtf(side_variance);
  row.side_weight = 1 / (cues.tail * side_variance);
  row.top_weight = 1 / (cues.tail * (variance(kY) + square(model.anchor) * variance(kHeight)));
  row.bottom_weight =
      1 / (cues.tail * (variance(kY) + square(1 - model.anchor) * variance(kHeight)));
  row.bias = cues.track_score * (row.score - kUsualScore) -
             cues.vagueness * rough_log(side_variance / (kUsualVariance * expected.unit(kX)));
  if (row.missed > 0) {
    row.bias -= cues.loss + cues.long_loss * float(row.missed) / float(scene.job.patience);
  }
}

template <class Block>
FL_FN void advance_keypoints(const Block& block, const Scene& scene, Point shift, Point push) {
  const KeypointModel model = scene.tuning.keypoint;
  const KeypointPlanes planes = scene.pool.keypoints;
  const Row* rows = scene.scratch.rows;
  const int count = scene.keypoint_count;
  const float pace = scene.job.pace;
  for (int frame = 0; frame < scene.job.elapsed && scene.row_count > 0; ++frame) {
    const float share = frame + 1 == scene.job.elapsed ? 1 : 0;
    block.each_in_rows(scene.row_count, count, [&](int row) {
      return [=, first = rows[row].slot * count, speed = rows[row].speed,
              area = rows[row].box.area()](int number) {
        KeypointFilter filter = planes.load(first + number);
        filter.predict(model, speed, area, pace);
        filter.x.of[0] += share * shift.x;
        filter.y.of[0] += share * shift.y;
        filter.x.of[1] += share * push.x;
        filter.y.of[1] += share * push.y;
        planes.store(first + number, filter);
      };
    });
  }
}

/// Makes the rows. The columns must be there.
template <class Block>
FL_FN void forecast(const Block& block, Scene& scene) {
  advance_tracks(block, scene);
  const CameraModel& camera = scene.tuning.camera;
  const Point movement = common_movement(block, scene);
  const Point shift{camera.shift * movement.x, camera.shift * movement.y};
  const float rate = camera.speed / float(scene.job.elapsed);
  const Point push{rate * movement.x, rate * movement.y};
  block.each(scene.row_count, [&](int number) {
    Row& row = scene.scratch.rows[number];
    BoxFilter& filter = scene.pool.boxes[row.slot];
    Box& last = scene.pool.last_boxes[row.slot];
    filter.axes[kX].position += shift.x;
    filter.axes[kY].position += shift.y;
    filter.axes[kX].speed += push.x;
    filter.axes[kY].speed += push.y;
    last = {last.x1 + shift.x, last.y1 + shift.y, last.x2 + shift.x, last.y2 + shift.y};
    describe(scene, filter, last, row);
  });
  if (scene.keypoint_count > 0) advance_keypoints(block, scene, shift, push);
}

}  // namespace framelane::track

#endif
