// The fuzz targets' checks on their corpus, and on a seeded sample of changes to it.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "fuzz/checks.h"

namespace framelane::fuzz {
namespace {

std::vector<std::string> read_corpus(const char* syntax) {
  std::set<std::string> texts;
  const auto folder = std::filesystem::path(FRAMELANE_FUZZ_DIR) / "corpus" / syntax;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ostringstream text;
    text << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    texts.insert(text.str());
  }
  return {texts.begin(), texts.end()};
}

void replay(const char* syntax, bool (*check)(std::string_view)) {
  if (!std::filesystem::exists(FRAMELANE_FUZZ_DIR)) GTEST_SKIP() << "no " FRAMELANE_FUZZ_DIR;
  const std::vector<std::string> corpus = read_corpus(syntax);
  for (const std::string& text : corpus) ASSERT_NO_THROW(check(text)) << text;

  std::mt19937 random(1);
  int planned = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = corpus[random() % corpus.size()];
    const std::string& donor = corpus[random() % corpus.size()];
    const size_t at = random() % text.size();
    const size_t length = random() % 12;
    const size_t from = random() % donor.size();
    text.replace(at, length, donor, from, random() % 12);
    if (round % 4 == 0 && at < text.size()) text[at] = static_cast<char>(random());
    ASSERT_NO_THROW(planned += check(text)) << text;
  }
  EXPECT_GT(planned, 20);
}

TEST(FuzzReplay, Json) { replay("json", check_json); }
TEST(FuzzReplay, Line) { replay("line", check_line); }

}  // namespace
}  // namespace framelane::fuzz
