// A block of real threads, in which ThreadSanitizer finds a kernel's races with no GPU.
#pragma once

#include <algorithm>
#include <atomic>
#include <barrier>
#include <thread>
#include <vector>

#include "modules/track/tracker/kernel/block.h"

namespace framelane::testing {

class HostThreads {
 public:
  struct Team {
    explicit Team(int size) : barrier(size), votes(size) {}

    std::barrier<> barrier;
    std::vector<int> votes;
  };

  HostThreads(Team& team, int rank) : team_(team), rank_(rank) {}

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(team_.votes.size()); }
  void meet() const { team_.barrier.arrive_and_wait(); }

  bool meet_any(bool mine) const {
    const bool found = vote(mine).total > 0;
    meet();
    return found;
  }

  int meet_greatest(int mine) const {
    team_.votes[rank_] = mine;
    meet();
    const int most = *std::max_element(team_.votes.begin(), team_.votes.end());
    meet();
    return most;
  }

  /// Relaxed, so that it orders nothing else, as on a GPU.
  void raise_to(unsigned long long& most, unsigned long long value) const {
    const std::atomic_ref shared(most);
    unsigned long long seen = shared.load(std::memory_order_relaxed);
    while (value > seen && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
  }

  track::Votes vote(bool mine) const {
    team_.votes[rank_] = mine ? 1 : 0;
    meet();
    const auto first = team_.votes.begin();
    return {static_cast<int>(std::count(first, first + rank_, 1)),
            static_cast<int>(std::count(first, team_.votes.end(), 1))};
  }

 private:
  Team& team_;
  int rank_;
};

using ThreadedBlock = track::ParallelBlock<HostThreads>;

/// Calls `kernel(block)` on each of `size` threads.
template <class Kernel>
void run_threaded(int size, const Kernel& kernel) {
  HostThreads::Team team(size);
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] { kernel(ThreadedBlock{{team, rank}}); });
  }
}

}  // namespace framelane::testing
