// The loops that tracking is written in, for many threads and for one.
//
// A block shares loops out among its threads, and all have finished one before any goes on. Code
// outside those loops runs in every thread, so it may write only where is_first(), and only what no
// thread can still be reading: meet() first if need be.
#ifndef FRAMELANE_TRACK_KERNEL_BLOCK_H
#define FRAMELANE_TRACK_KERNEL_BLOCK_H

#include "modules/track/tracker/kernel/teams.h"

// Most loops make one turn, so on a GPU unrolling them only fills the instruction cache.
#ifdef __CUDACC__
#define FL_ROLLED _Pragma("unroll 1")
#else
#define FL_ROLLED
#endif

namespace framelane::track {

/// Of the threads that voted yes: how many come before this one if it did, and how many there are.
struct Votes {
  int before;
  int total;
};

/// The loops, over `Threads` that offer what GpuThreads does. Tests bring the host's. With no
/// items, compact() and each_pair() do not meet.
template <class Threads>
struct ParallelBlock : Threads {
  FL_FN bool is_first() const { return this->rank() == 0; }

  template <class Work>
  FL_FN void each(int count, const Work& work) const {
    FL_ROLLED
    for (int item = this->rank(); item < count; item += this->size()) work(item);
    this->meet();
  }

  /// Calls `work(item, team)` in every member of a team, and tells whether any call returned true.
  /// The fewer the items, the larger the teams.
  template <class Work>
  FL_FN bool any_in_teams(int count, const Work& work) const {
    const auto team = this->team_for(count);
    bool found = false;
    FL_ROLLED
    for (int item = team.number(); item < count; item += team.how_many()) found |= work(item, team);
    return this->meet_any(found);
  }

  template <class Work>
  FL_FN void each_in_teams(int count, const Work& work) const {
    const auto team = this->team_for(count);
    FL_ROLLED
    for (int item = team.number(); item < count; item += team.how_many()) work(item, team);
    this->meet();
  }

  /// Calls `work(row, column, team)` for the few pairs that pass `gate_for(row)(column)`. They are
  /// listed first, since a GPU's threads wait for any neighbour that has work.
  template <class GateFor, class Work>
  FL_FN void each_pair(int rows, int columns, const GateFor& gate_for, const Work& work) const {
    int* const passed = this->list();
    const int pairs = rows * columns;
    FL_ROLLED
    for (int first = 0; first < pairs;) {
      int count = 0;
      for (; first < pairs && count + this->size() <= Threads::kListLength; first += this->size()) {
        count += compact(
            pairs - first < this->size() ? pairs - first : this->size(),
            [&](int item) { return gate_for((first + item) / columns)((first + item) % columns); },
            [&](int item, int place) { passed[count + place] = first + item; });
      }
      each_in_teams(count, [&](int place, const typename Threads::Team& team) {
        work(passed[place] / columns, passed[place] % columns, team);
      });
    }
  }

  /// Calls `work_for(row)(column)`, which must not raise_to(): the host does a row in vector lanes.
  template <class WorkFor>
  FL_FN void each_in_rows(int rows, int columns, const WorkFor& work_for) const {
    each(rows * columns, [&](int item) { work_for(item / columns)(item % columns); });
  }

  /// The greatest that `work` returns, or zero.
  template <class Work>
  FL_FN int greatest(int count, const Work& work) const {
    int most = 0;
    FL_ROLLED
    for (int item = this->rank(); item < count; item += this->size()) {
      const int value = work(item);
      if (value > most) most = value;
    }
    return this->meet_greatest(most);
  }

  /// Like each(), and tells whether any call returned true.
  template <class Work>
  FL_FN bool any(int count, const Work& work) const {
    bool found = false;
    FL_ROLLED
    for (int item = this->rank(); item < count; item += this->size()) found |= work(item);
    return this->meet_any(found);
  }

  /// Calls `place(item, number)` for the items that `keep`, numbered in order. Returns how many.
  template <class Keep, class Place>
  FL_FN int compact(int count, const Keep& keep, const Place& place) const {
    int kept = 0;
    FL_ROLLED
    for (int first = 0; first < count; first += this->size()) {
      const int item = first + this->rank();
      const bool keeps = item < count && keep(item);
      const Votes votes = this->vote(keeps);
      if (keeps) place(item, kept + votes.before);
      kept += votes.total;
      this->meet();
    }
    return kept;
  }
};

#ifndef __CUDACC__

/// The same loops in one thread.
struct HostBlock {
  using Team = Solo;

  int rank() const { return 0; }
  int size() const { return 1; }
  bool is_first() const { return true; }
  void meet() const {}
  /// Within a loop, the one way for several items to write to the same place.
  void raise_to(unsigned long long& most, unsigned long long value) const {
    if (value > most) most = value;
  }

  template <class Work>
  void each(int count, const Work& work) const {
    for (int item = 0; item < count; ++item) work(item);
  }

  template <class Work>
  bool any_in_teams(int count, const Work& work) const {
    return any(count, [&](int item) { return work(item, Solo{}); });
  }

  template <class Work>
  void each_in_teams(int count, const Work& work) const {
    for (int item = 0; item < count; ++item) work(item, Solo{});
  }

  /// The gate runs in vector lanes, and those that pass are listed without a branch.
  template <class GateFor, class Work>
  void each_pair(int rows, int columns, const GateFor& gate_for, const Work& work) const {
    constexpr int kChunk = 256;
    int passes[kChunk];
    int passed[kChunk];
    for (int row = 0; row < rows; ++row) {
      const auto gate = gate_for(row);
      for (int first = 0; first < columns; first += kChunk) {
        const int size = columns - first < kChunk ? columns - first : kChunk;
        for (int place = 0; place < size; ++place) passes[place] = int(gate(first + place));
        int count = 0;
        for (int place = 0; place < size; ++place) {
          passed[count] = first + place;
          count += passes[place];
        }
        for (int place = 0; place < count; ++place) work(row, passed[place], Solo{});
      }
    }
  }

  template <class WorkFor>
  void each_in_rows(int rows, int columns, const WorkFor& work_for) const {
    for (int row = 0; row < rows; ++row) {
      const auto work = work_for(row);
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (int column = 0; column < columns; ++column) work(column);
    }
  }

  template <class Work>
  int greatest(int count, const Work& work) const {
    int most = 0;
    for (int item = 0; item < count; ++item) {
      const int value = work(item);
      if (value > most) most = value;
    }
    return most;
  }

  template <class Work>
  bool any(int count, const Work& work) const {
    bool found = false;
    for (int item = 0; item < count; ++item) found |= work(item);
    return found;
  }

  template <class Keep, class Place>
  int compact(int count, const Keep& keep, const Place& place) const {
    int kept = 0;
    for (int item = 0; item < count; ++item) {
      if (keep(item)) place(item, kept++);
    }
    return kept;
  }
};

#endif

}  // namespace framelane::track

#endif
