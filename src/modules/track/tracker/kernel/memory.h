// A stream's lasting state, and the working memory of one frame.
#ifndef FRAMELANE_TRACK_KERNEL_MEMORY_H
#define FRAMELANE_TRACK_KERNEL_MEMORY_H

#include "modules/track/tracker/kernel/auction.h"
#include "modules/track/tracker/kernel/box_filter.h"
#include "modules/track/tracker/kernel/keypoint_filter.h"

namespace framelane::track {

/// Cuts arrays from a run of bytes. With a null `start` it only measures them.
struct Carver {
  unsigned char* start;
  unsigned long long used = 0;

  template <class T>
  FL_FN T* take(int count) {
    constexpr unsigned kAlignment = 16;
    const unsigned long long offset = used;
    used += (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
#ifdef __CUDACC__
    return reinterpret_cast<T*>(start + offset);  // An integer would hide the kind of memory.
#else
    return reinterpret_cast<T*>(reinterpret_cast<unsigned long long>(start) + offset);
#endif
  }
};

struct Ledger {
  int slots_used;  ///< Slots from here on are free, and their content is undefined.
  unsigned ids_given;
  int frames_rated;  ///< Those in `top_score`.
  float top_score;   ///< The running mean of the frames' best scores.
};

struct Life {
  static constexpr int kFree = -1;
  static constexpr int kUnconfirmed = 0;

  int id;
  int class_id;
  int age;
  int missed;        ///< The frames in a row that were tracked and had no match for it.
  int unproven;      ///< Frames since its last detection that could have started a track.
  int trail_points;  ///< Written so far, less whole turns of the ring after the first.
  float score;       ///< Of its recent detections.
  float evidence;
};

/// A track has the same slot in every array.
struct Pool {
  Ledger* ledger;
  Life* lives;
  BoxFilter* boxes;
  Box* last_boxes;  ///< As last detected, and moved with the camera since.
  Point* trails;    ///< A ring of Trail::kLength for each slot.
  KeypointPlanes keypoints;

  FL_FN Pool(Carver& carver, int slots, int keypoint_count)
      : ledger(carver.take<Ledger>(1)),
        lives(carver.take<Life>(slots)),
        boxes(carver.take<BoxFilter>(slots)),
        last_boxes(carver.take<Box>(slots)),
        trails(carver.take<Point>(slots * kernel::Trail::kLength)) {
    // An odd number of cache lines, so that the planes do not compete for the same cache sets.
    constexpr int kLine = 16;
    keypoints.stride = ((slots * keypoint_count + kLine - 1) / kLine | 1) * kLine;
    keypoints.numbers = carver.take<float>(keypoints.stride * KeypointPlanes::kPlanes);
  }
};

/// A live track in this frame.
struct Row {
  Box box;  ///< Where it is expected.
  Point speed;
  Point last_centre;
  float reach;        ///< The widest gap to a detection that is worth weighing.
  float side_weight;  ///< Turns a squared error into surprise; so do the next two.
  float top_weight;
  float bottom_weight;
  float bias;  ///< Its part of every benefit.
  float score;
  int class_id;
  int missed;
  int slot;
  int column;  ///< Its match, or kSingle.
  bool is_confirmed;
};

/// A usable detection.
struct Column {
  Box box;
  Box reported;
  float score;  ///< As a fraction of the score scale.
  int class_id;
  int index;    ///< In the frame.
  int row;      ///< Its match, or kSingle.
  int slot;     ///< Of the track that it continues or starts, or kSingle.
  Point speed;  ///< Of that track.
};

/// A row in a round of matching.
struct Entrant {
  int row;
  int allowance;
};

/// Orders by a number that is not negative, and then puts the earliest item first. No two are
/// equal, and none is zero.
using Key = unsigned long long;

FL_FN Key key_of(float value, int item) { return auction::ranked(int(bits_of(value)), item); }
FL_FN int item_of(Key key) { return auction::place_of(key); }

/// Sized for one frame's numbers, so that it mostly fits in a GPU's shared memory.
struct Scratch {
  Row* rows;
  Column* columns;
  float* edges;  ///< The columns' x1, and then all their y1, x2 and y2.
  int edge_stride;
  float* xs;  ///< With the next two: the keypoints of each column in turn.
  float* ys;
  float* confidences;  ///< Zero where one is missing.
  float* spreads;      ///< For each keypoint, what OKS multiplies the area by.
  Key* nearest;        ///< For each row.
  Point* offsets;      ///< For some rows.
  Point* medians;      ///< The lower and the upper one.
  short* benefits;     ///< For each row, that of each column.
  Entrant* some_rows;
  int* some_columns;
  int* spare;  ///< Another list as long as the columns.
  Party* row_parties;
  Party* column_parties;

  FL_FN Scratch(Carver& carver, int tracks, int detections, int keypoint_count)
      : rows(carver.take<Row>(tracks)),
        columns(carver.take<Column>(detections)),
        edges(carver.take<float>(4 * detections)),
        edge_stride(detections),
        xs(carver.take<float>(detections * keypoint_count)),
        ys(carver.take<float>(detections * keypoint_count)),
        confidences(carver.take<float>(detections * keypoint_count)),
        spreads(carver.take<float>(keypoint_count)),
        nearest(carver.take<Key>(tracks)),
        offsets(carver.take<Point>(tracks)),
        medians(carver.take<Point>(2)),
        benefits(carver.take<short>(tracks * detections)),
        some_rows(carver.take<Entrant>(tracks)),
        some_columns(carver.take<int>(detections)),
        spare(carver.take<int>(detections)),
        row_parties(carver.take<Party>(tracks)),
        column_parties(carver.take<Party>(detections)) {}
};

}  // namespace framelane::track

#endif
