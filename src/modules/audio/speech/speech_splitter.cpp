#include "modules/audio/speech/speech_splitter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "modules/audio/speech/transcriber.h"

namespace framelane::audio {
namespace {

constexpr size_t kBlocksInSecond = 20;
constexpr size_t kBlockSamples = kSpeechRate / kBlocksInSecond;
constexpr size_t kWindowBlocks = 30 * kBlocksInSecond;
/// A full window is cut within its last blocks, in the middle of the quietest few.
constexpr size_t kCutBlocks = 10 * kBlocksInSecond;
constexpr size_t kQuietBlocks = 6;
/// Kept on each side of speech, for its soft sounds.
constexpr size_t kMarginBlocks = 8;
/// Fewer are a click.
constexpr int kFewestSpeechBlocks = 3;
constexpr double kLeastContrast = 4;  // 6 dB.
/// Takes out what is below about 200 Hz, whose power wavers from block to block.
constexpr double kRumbleRate = 0.075;

}  // namespace

SpeechSplitter::SpeechSplitter(const Options& options)
    : pause_blocks_(static_cast<size_t>(std::ceil(options.pause_seconds * kBlocksInSecond))),
      fewest_blocks_((options.fewest_samples + kBlockSamples - 1) / kBlockSamples),
      least_power_(std::pow(10, options.silence_db / 10)) {}

std::vector<Utterance> SpeechSplitter::push(std::span<const float> samples) {
  while (!samples.empty()) {
    const size_t count = std::min(samples.size(), kBlockSamples - samples_.size() % kBlockSamples);
    for (const float sample : samples.first(count)) {
      samples_.push_back(std::isnan(sample) ? 0 : std::clamp(sample, -1.0F, 1.0F));
    }
    samples = samples.subspan(count);
    if (samples_.size() % kBlockSamples != 0) break;
    measure_block();
    if (blocks_.size() - judged_ > kBlocksInSecond) judge_block();
  }
  return std::exchange(complete_, {});
}

std::vector<Utterance> SpeechSplitter::finish() {
  if (samples_.size() % kBlockSamples != 0) measure_block();
  while (judged_ < blocks_.size()) judge_block();
  size_t end = judged_;
  while (end > 0 && !blocks_[end - 1].is_speech) --end;
  cut(std::min(end + kMarginBlocks, judged_));
  return std::exchange(complete_, {});
}

void SpeechSplitter::measure_block() {
  const auto block = std::span(samples_).subspan(blocks_.size() * kBlockSamples);
  double energy = 0;
  for (const float sample : block) {
    const double rest = sample - rumble_;
    // The tiny term keeps silence from decaying to subnormal numbers, which are slow.
    rumble_ += kRumbleRate * rest + 1e-30;
    energy += rest * rest;
  }
  blocks_.push_back({.power = energy / static_cast<double>(block.size())});
}

void SpeechSplitter::judge_block() {
  Block& block = blocks_[judged_];
  block.is_speech = pause_blocks_ == 0 || stands_out(judged_);
  powers_before_.push_back(block.power);
  if (powers_before_.size() > kBlocksInSecond) powers_before_.pop_front();
  judged_ += 1;
  cut_if_due();
}

bool SpeechSplitter::stands_out(size_t block) const {
  const double power = blocks_[block].power;
  const auto is_lower = [&](double other) { return other * kLeastContrast <= power; };
  const auto after = blocks_.begin() + static_cast<ptrdiff_t>(block) + 1;
  const bool rises = std::ranges::any_of(powers_before_, is_lower);
  const bool falls = std::ranges::any_of(after, blocks_.end(), is_lower, &Block::power);
  // A recording may start or end in mid-word, so within a second of either, one side is enough.
  const bool is_near_start = powers_before_.size() < kBlocksInSecond;
  const bool is_near_end = std::cmp_less(blocks_.end() - after, kBlocksInSecond);
  return power > least_power_ &&
         ((rises && falls) || (is_near_start && falls) || (is_near_end && rises));
}

void SpeechSplitter::cut_if_due() {
  size_t speech_end = judged_;
  while (speech_end > 0 && !blocks_[speech_end - 1].is_speech) --speech_end;
  const size_t pause = judged_ - speech_end;
  if (speech_end == 0) return cut(judged_ - std::min(judged_, kMarginBlocks));
  if (pause_blocks_ > 0 && pause >= pause_blocks_ && judged_ >= fewest_blocks_) {
    return cut(speech_end + std::min(pause, kMarginBlocks));
  }
  if (judged_ == kWindowBlocks) cut(quietest_cut());
}

size_t SpeechSplitter::quietest_cut() const {
  size_t best = 0;
  double least = INFINITY;
  for (size_t start = judged_ - kCutBlocks; start + kQuietBlocks <= judged_; ++start) {
    double power = 0;
    for (size_t block = start; block < start + kQuietBlocks; ++block) power += blocks_[block].power;
    if (power > least) continue;
    least = power;
    best = start + kQuietBlocks / 2;
  }
  return best;
}

void SpeechSplitter::cut(size_t count) {
  const auto blocks_end = blocks_.begin() + static_cast<ptrdiff_t>(count);
  const auto samples = static_cast<ptrdiff_t>(std::min(count * kBlockSamples, samples_.size()));
  const auto speech = std::ranges::count(blocks_.begin(), blocks_end, true, &Block::is_speech);
  if (speech >= (pause_blocks_ > 0 ? kFewestSpeechBlocks : 1)) {
    complete_.push_back({first_sample_, {samples_.begin(), samples_.begin() + samples}});
  }
  samples_.erase(samples_.begin(), samples_.begin() + samples);
  blocks_.erase(blocks_.begin(), blocks_end);
  first_sample_ += samples;
  judged_ -= count;
}

}  // namespace framelane::audio
