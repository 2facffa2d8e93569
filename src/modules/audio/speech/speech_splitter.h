#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace framelane::audio {

/// What the model hears at once.
struct Utterance {
  int64_t first_sample = 0;  ///< Counted from the splitter's first.
  std::vector<float> samples;
};

/// Cuts one channel at kSpeechRate into utterances of up to 30 s, and leaves out what lies between.
/// A block of 50 ms may be speech if it stands out from both the second before it and the second
/// after, which neither silence nor a steady noise does. How the samples arrive does not matter.
class SpeechSplitter {
 public:
  struct Options {
    double pause_seconds = 0;   ///< This long without speech ends an utterance. Zero keeps all.
    double silence_db = 0;      ///< Below full scale. Nothing quieter is speech.
    size_t fewest_samples = 0;  ///< No pause ends a shorter utterance.
  };

  explicit SpeechSplitter(const Options& options);

  /// Returns the utterances that these samples complete.
  std::vector<Utterance> push(std::span<const float> samples);
  /// Returns the rest. No call follows.
  std::vector<Utterance> finish();

 private:
  struct Block {
    double power = 0;
    bool is_speech = false;
  };

  void measure_block();
  /// The next one that is not yet judged, by what has been measured.
  void judge_block();
  bool stands_out(size_t block) const;
  void cut_if_due();
  size_t quietest_cut() const;
  /// Removes this many blocks, as an utterance if they have speech.
  void cut(size_t count);

  const size_t pause_blocks_;
  const size_t fewest_blocks_;
  const double least_power_;

  std::vector<float> samples_;  // From the first of `blocks_` on.
  int64_t first_sample_ = 0;
  std::deque<Block> blocks_;
  size_t judged_ = 0;
  std::deque<double> powers_before_;  // Of the last blocks that were judged, also if they are cut.
  double rumble_ = 0;                 // The state of the high-pass filter.
  std::vector<Utterance> complete_;
};

}  // namespace framelane::audio
