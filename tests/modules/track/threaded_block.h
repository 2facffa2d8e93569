// A block of real threads, in which ThreadSanitizer finds a kernel's races with no GPU.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <deque>
#include <numeric>
#include <thread>
#include <vector>

#include "modules/track/tracker/kernel/block.h"

namespace framelane::testing {

/// What some threads share.
template <class Number>
struct Meeting {
  explicit Meeting(int size) : barrier(size), numbers(size) {}

  std::barrier<> barrier;
  std::vector<Number> numbers;
};

class HostTeam {
 public:
  using Shared = Meeting<unsigned long long>;

  HostTeam(std::deque<Shared>& teams, int rank_in_block)
      : teams_(teams), rank_in_block_(rank_in_block) {}

  int size() const { return static_cast<int>(teams_.front().numbers.size()); }
  int rank() const { return rank_in_block_ % size(); }
  int number() const { return rank_in_block_ / size(); }
  int how_many() const { return static_cast<int>(teams_.size()); }

  int sum(int mine) const {
    const auto all = exchange(mine);
    return static_cast<int>(std::reduce(all.begin(), all.end()));
  }

  /// None may be negative.
  template <class Number>
  Number greatest(Number mine) const {
    return static_cast<Number>(std::ranges::max(exchange(mine)));
  }

 private:
  std::vector<unsigned long long> exchange(unsigned long long mine) const {
    Shared& team = teams_[number()];
    team.numbers[rank()] = mine;
    team.barrier.arrive_and_wait();
    std::vector<unsigned long long> all = team.numbers;
    team.barrier.arrive_and_wait();
    return all;
  }

  std::deque<Shared>& teams_;
  int rank_in_block_;
};

/// An even number of them work in teams of two.
class HostThreads {
 public:
  using Team = HostTeam;
  /// Short, so that it fills.
  static constexpr int kListLength = 24;

  struct Shared : Meeting<int> {
    explicit Shared(int size) : Meeting(size) {
      const int team_size = size % 2 == 0 ? 2 : 1;
      for (int first = 0; first < size; first += team_size) teams.emplace_back(team_size);
    }

    std::deque<HostTeam::Shared> teams;
    std::array<int, kListLength> list{};
  };

  HostThreads(Shared& shared, int rank) : shared_(shared), rank_(rank) {}

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(shared_.numbers.size()); }
  void meet() const { shared_.barrier.arrive_and_wait(); }
  HostTeam team_for(int /*count*/) const { return {shared_.teams, rank_}; }
  int* list() const { return shared_.list.data(); }

  bool meet_any(bool mine) const {
    const bool found = vote(mine).total > 0;
    meet();
    return found;
  }

  int meet_greatest(int mine) const {
    shared_.numbers[rank_] = mine;
    meet();
    const int most = *std::max_element(shared_.numbers.begin(), shared_.numbers.end());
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
    shared_.numbers[rank_] = mine ? 1 : 0;
    meet();
    const auto first = shared_.numbers.begin();
    return {static_cast<int>(std::count(first, first + rank_, 1)),
            static_cast<int>(std::count(first, shared_.numbers.end(), 1))};
  }

 private:
  Shared& shared_;
  int rank_;
};

using ThreadedBlock = track::ParallelBlock<HostThreads>;

/// Calls `kernel(block)` on each of `size` threads.
template <class Kernel>
void run_threaded(int size, const Kernel& kernel) {
  HostThreads::Shared shared(size);
  std::vector<std::jthread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] { kernel(ThreadedBlock{{shared, rank}}); });
  }
}

}  // namespace framelane::testing
