// Each check that is linked in, on its corpus and on a seeded sample of changes to it.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "fuzz/check.h"

namespace framelane::fuzz {
namespace {

constexpr int kRounds = 1500;

std::vector<std::string> read_corpus(std::string_view name) {
  std::set<std::string> texts;
  const auto folder = std::filesystem::path(FRAMELANE_FUZZ_DIR) / "corpus" / name;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ostringstream text;
    text << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    texts.insert(text.str());
  }
  return {texts.begin(), texts.end()};
}

/// Every other change keeps the size, which formats with lengths and offsets need.
std::string changed_input(const std::vector<std::string>& corpus, std::mt19937& random) {
  std::string text = corpus[random() % corpus.size()];
  const std::string& donor = corpus[random() % corpus.size()];
  const size_t at = random() % text.size();
  if (random() % 2 == 0) {
    text[at] = static_cast<char>(random() % 2 == 0 ? random() : text[at] ^ 1 << random() % 4);
    return text;
  }
  const size_t length = random() % 12;
  const size_t from = random() % donor.size();
  return text.replace(at, length, donor, from, random() % 12);
}

using FuzzReplay = ::testing::TestWithParam<Check>;

TEST_P(FuzzReplay, KeepsItsPromises) {
  if (!std::filesystem::exists(FRAMELANE_FUZZ_DIR)) GTEST_SKIP() << "no " FRAMELANE_FUZZ_DIR;
  const Check& check = GetParam();
  const std::vector<std::string> corpus = read_corpus(check.name);
  for (const std::string& input : corpus) {
    ASSERT_NO_THROW(check.accepts(input)) << ::testing::PrintToString(input);
  }

  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < kRounds; ++round) {
    const std::string input = changed_input(corpus, random);
    ASSERT_NO_THROW(accepted += check.accepts(input)) << ::testing::PrintToString(input);
  }
  EXPECT_GT(accepted, 20) << "the corpus no longer gets past the parser's first tests";
}

INSTANTIATE_TEST_SUITE_P(, FuzzReplay, ::testing::ValuesIn(checks()), [](const auto& test) {
  std::string name(test.param.name);
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace framelane::fuzz
