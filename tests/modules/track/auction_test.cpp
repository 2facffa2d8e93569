#include "modules/track/tracker/kernel/auction.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <utility>

#include "threaded_block.h"

namespace framelane::track {
namespace {

struct Problem {
  int rows = 0;
  int columns = 0;
  std::vector<int> benefits;

  int operator()(int row, int column) const { return benefits[row * columns + column]; }
};

struct Solution {
  explicit Solution(const Problem& problem)
      : rows(problem.rows, kGarbage), columns(problem.columns, kGarbage) {}

  template <class Block>
  void find(const Block& block, const Problem& problem) {
    pair_off(block, {rows.data(), problem.rows}, {columns.data(), problem.columns}, problem);
  }

  std::vector<int> partners() const {
    std::vector<int> found(rows.size());
    std::ranges::transform(rows, found.begin(), &Party::partner);
    return found;
  }

  static constexpr Party kGarbage{~0ULL, 7, 7, 7, 7};
  std::vector<Party> rows;
  std::vector<Party> columns;
};

Solution solve(const Problem& problem) {
  Solution solution(problem);
  solution.find(HostBlock(), problem);
  return solution;
}

/// Also checks that both sides agree, and that no forbidden pair is made.
int64_t total_benefit(const Problem& problem, const Solution& solution) {
  int64_t total = 0;
  int pairs = 0;
  for (int row = 0; row < problem.rows; ++row) {
    const int column = solution.rows[row].partner;
    if (column == kSingle) continue;
    EXPECT_EQ(solution.columns.at(column).partner, row);
    EXPECT_GT(problem(row, column), 0);
    total += problem(row, column);
    pairs += 1;
  }
  EXPECT_EQ(std::ranges::count(solution.columns, kSingle, &Party::partner),
            problem.columns - pairs);
  return total;
}

/// Tries every set of columns.
int64_t best_by_subsets(const Problem& problem) {
  std::vector<int64_t> best(size_t{1} << problem.columns);
  for (int row = 0; row < problem.rows; ++row) {
    for (size_t set = best.size(); set-- > 0;) {
      for (int column = 0; column < problem.columns; ++column) {
        const size_t bit = size_t{1} << column;
        if ((set & bit) != 0)
          best[set] = std::max(best[set], best[set ^ bit] + problem(row, column));
      }
    }
  }
  return best.back();
}

/// Adds the augmenting path of greatest gain, by Bellman and Ford, while there is one that gains.
int64_t best_by_augmenting(const Problem& problem) {
  constexpr int64_t kUnreached = INT64_MIN / 2;
  std::vector<int> column_of(problem.rows, kSingle);
  std::vector<int> row_of(problem.columns, kSingle);
  for (int64_t total = 0;;) {
    std::vector<int64_t> gain(problem.columns, kUnreached);
    std::vector<int> reached_from(problem.columns);
    for (bool improved = true; std::exchange(improved, false);) {
      for (int row = 0; row < problem.rows; ++row) {
        const int held = column_of[row];
        if (held != kSingle && gain[held] == kUnreached) continue;
        const int64_t freed = held == kSingle ? 0 : gain[held] - problem(row, held);
        for (int column = 0; column < problem.columns; ++column) {
          if (freed + problem(row, column) <= gain[column]) continue;
          gain[column] = freed + problem(row, column);
          reached_from[column] = row;
          improved = true;
        }
      }
    }
    int end = kSingle;
    for (int column = 0; column < problem.columns; ++column) {
      if (row_of[column] == kSingle && gain[column] > (end == kSingle ? 0 : gain[end]))
        end = column;
    }
    if (end == kSingle) return total;
    total += gain[end];
    while (end != kSingle) {
      row_of[end] = reached_from[end];
      end = std::exchange(column_of[reached_from[end]], end);
    }
  }
}

/// Dense or sparse; and spread out, in few levels, all but equal, or wanted alike by every row.
Problem random_problem(std::mt19937& random, int largest) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Problem problem{below(largest + 1), below(largest + 1)};
  const int kind = below(5);
  const int sparseness = below(2) == 0 ? 1 : 1 + below(6);
  for (int cell = 0; cell < problem.rows * problem.columns; ++cell) {
    const int kinds[] = {below(kMostBenefit + 1), below(4) * (kMostBenefit / 3), below(3),
                         kMostBenefit - below(2), cell % problem.columns * 900 + below(3)};
    problem.benefits.push_back(below(sparseness) == 0 ? kinds[kind] : 0);
  }
  return problem;
}

TEST(Auction, LeavesARowSingleWhenThatIsWorthMore) {
  EXPECT_EQ(solve({2, 2, {100, 10, 10, 0}}).partners(), (std::vector{0, kSingle}));
  EXPECT_EQ(solve({2, 2, {100, 60, 60, 0}}).partners(), (std::vector{1, 0}));
}

TEST(Auction, EqualsAnExhaustiveSearch) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const Problem problem = random_problem(random, 7);
    ASSERT_EQ(total_benefit(problem, solve(problem)), best_by_subsets(problem)) << trial;
  }
}

TEST(Auction, EqualsAugmentingPathsOnLargerProblems) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 150; ++trial) {
    const Problem problem = random_problem(random, 40);
    ASSERT_EQ(total_benefit(problem, solve(problem)), best_by_augmenting(problem)) << trial;
  }
}

TEST(Auction, APriceWarAmongEqualsEndsSoon) {
  constexpr int kColumns = 30;
  int64_t looks = 0;
  Solution solution({kColumns + 1, kColumns});
  pair_off(HostBlock(), {solution.rows.data(), kColumns + 1}, {solution.columns.data(), kColumns},
           [&](int, int) {
             looks += 1;
             return kMostBenefit;
           });
  EXPECT_EQ(std::ranges::count(solution.columns, kSingle, &Party::partner), 0);
  // At a step of 1 alone, there would be 60 million bids.
  EXPECT_LT(looks / kColumns, 20'000);
}

TEST(Auction, ThreadsMakeTheSamePairsAsOne) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 25; ++trial) {
    const Problem problem = random_problem(random, 9);
    Solution solution(problem);
    testing::run_threaded(3 + trial % 2, [&](const auto& block) { solution.find(block, problem); });
    ASSERT_EQ(solution.partners(), solve(problem).partners()) << trial;
  }
}

TEST(Block, CompactsInOrderOnAnyNumberOfThreads) {
  for (const int threads : {1, 3, 4}) {
    std::vector<int> kept(6);
    testing::run_threaded(threads, [&](const auto& block) {
      const int count = block.compact(
          17, [](int item) { return item % 3 == 1; },
          [&](int item, int number) { kept.at(number) = item; });
      EXPECT_EQ(count, 6);
    });
    EXPECT_EQ(kept, (std::vector{1, 4, 7, 10, 13, 16}));
  }
}

}  // namespace
}  // namespace framelane::track
