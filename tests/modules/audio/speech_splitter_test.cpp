#include "modules/audio/speech/speech_splitter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "modules/audio/speech/transcriber.h"

namespace framelane::audio {
namespace {

constexpr SpeechSplitter::Options kUsual{2, -65, 16'000};

/// Made-up speech: bursts of a tone, over faint noise.
struct Recording {
  void add(double seconds, double loudness) {
    std::uniform_real_distribution<float> noise(-0.002F, 0.002F);
    for (int sample = 0; sample < seconds * kSpeechRate; ++sample) {
      samples.push_back(static_cast<float>(loudness * std::sin(sample * 0.3)) + noise(random));
    }
  }
  void pause(double seconds) { add(seconds, 0); }
  void say(int count) {
    for (int word = 0; word < count; ++word) {
      const int64_t start = std::ssize(samples);
      add(std::uniform_real_distribution(0.2, 0.8)(random), 0.2);
      words.emplace_back(start, std::ssize(samples));
      pause(word % 4 == 3 ? 0.5 : 0.12);
    }
  }

  std::vector<Utterance> split(const SpeechSplitter::Options& options, size_t piece = 1600) const {
    SpeechSplitter splitter(options);
    std::vector<Utterance> all;
    for (size_t start = 0; start < samples.size(); start += piece) {
      const auto part = std::span(samples).subspan(start, std::min(piece, samples.size() - start));
      std::ranges::move(splitter.push(part), std::back_inserter(all));
    }
    std::ranges::move(splitter.finish(), std::back_inserter(all));
    return all;
  }

  std::mt19937 random{1};
  std::vector<float> samples;
  std::vector<std::pair<int64_t, int64_t>> words;
};

int64_t end_of(const Utterance& utterance) {
  return utterance.first_sample + std::ssize(utterance.samples);
}

TEST(SpeechSplitter, KeepsEveryWordWholeInWindowsOfThirtySeconds) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Recording recording{.random = std::mt19937(seed)};
    for (int turn = 0; turn < 3; ++turn) {
      recording.say(turn == 1 ? 90 : 1 + static_cast<int>(recording.random() % 20));
      recording.pause(static_cast<double>(recording.random() % 50) / 10);
    }
    const auto utterances = recording.split(kUsual, 1 + recording.random() % 50'000);
    int64_t end = 0;
    for (const Utterance& utterance : utterances) {
      ASSERT_GE(utterance.first_sample, end) << seed;
      ASSERT_LE(end = end_of(utterance), std::ssize(recording.samples)) << seed;
      EXPECT_LE(utterance.samples.size(), 30U * kSpeechRate) << seed;
      EXPECT_TRUE(std::equal(utterance.samples.begin(), utterance.samples.end(),
                             recording.samples.begin() + utterance.first_sample));
    }
    for (const auto& word : recording.words) {
      const auto holds_it = [&](const Utterance& utterance) {
        return utterance.first_sample <= word.first && word.second <= end_of(utterance);
      };
      EXPECT_TRUE(std::ranges::any_of(utterances, holds_it)) << seed << " at " << word.first;
    }
    EXPECT_EQ(end_of(recording.split(kUsual, 77).front()), end_of(utterances.front())) << seed;
  }
}

TEST(SpeechSplitter, EndsAnUtteranceAtAPauseOnceItIsLongEnough) {
  Recording recording;
  recording.pause(5);
  recording.say(1);
  recording.pause(3);
  recording.say(2);
  recording.pause(4);
  const auto utterances = recording.split(kUsual);
  ASSERT_EQ(utterances.size(), 2U);
  EXPECT_EQ(utterances[0].first_sample, 46 * kSpeechRate / 10);
  EXPECT_EQ(SpeechSplitter(kUsual).push(recording.samples).size(), 2U) << "before the end";
  EXPECT_EQ(recording.split({4, -65, 16'000}).size(), 1U);
  EXPECT_EQ(recording.split({2, -65, 100'000}).size(), 1U);
  EXPECT_EQ(recording.split({2, -10, 16'000}).size(), 0U);
}

TEST(SpeechSplitter, TakesNoClickOrSteadyToneForSpeechUnlessToldToKeepAll) {
  Recording recording;
  recording.pause(3);
  recording.add(0.02, 0.9);
  recording.pause(3);
  recording.add(30, 0.3);
  recording.pause(2.01);
  EXPECT_EQ(recording.split(kUsual).size(), 0U);
  const auto all = recording.split({0, -65, 16'000});
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[0].samples.size() + all[1].samples.size(), recording.samples.size());
}

}  // namespace
}  // namespace framelane::audio
