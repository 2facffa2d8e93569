#include <fmt/core.h>
#include <whisper.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "framelane/diagnostic.h"
#include "modules/audio/speech/transcriber.h"

namespace framelane::audio {
namespace {

/// Some releases of whisper.cpp pass over less than a second.
constexpr size_t kFewestSamples = kSpeechRate * 11 / 10;
constexpr double kTicksInSecond = 100;

/// In the encoder's steps of 20 ms. With less room than this, the model more often repeats itself.
int short_window_for(size_t samples) {
  constexpr int kShortest = 512;
  constexpr int kMargin = 128;
  return std::max(static_cast<int>(samples / (kSpeechRate / 50)) + kMargin, kShortest);
}

thread_local std::string complaint;

void keep_complaint(ggml_log_level level, const char* text, void* /*user_data*/) {
  if (level == GGML_LOG_LEVEL_ERROR && complaint.empty()) complaint = trimmed(text);
}

std::string take_complaint() {
  return complaint.empty() ? "it gave no reason" : std::exchange(complaint, {});
}

class Whisper final : public Transcriber {
 public:
  explicit Whisper(TranscriberOptions options) : options_(std::move(options)) {
    whisper_log_set(keep_complaint, nullptr);
    const bool detects = options_.language == "auto";
    if (!detects && whisper_lang_id(options_.language.c_str()) < 0) {
      complaint.clear();
      throw Error("E972", fmt::format("Whisper has no language '{}'", options_.language),
                  "Give a code such as en or de, or auto.");
    }
    whisper_context_params settings = whisper_context_default_params();
    settings.use_gpu = false;
    settings.flash_attn = false;  // On a CPU it takes twice as long.
    context_.reset(whisper_init_from_file_with_params(options_.model_path.c_str(), settings));
    if (!context_) {
      throw Error(
          "E970",
          fmt::format("whisper.cpp cannot load '{}': {}", options_.model_path, take_complaint()),
          "Download or convert the model again.");
    }
    if (whisper_is_multilingual(context_.get()) != 0) return;
    if (!detects && whisper_lang_id(options_.language.c_str()) != whisper_lang_id("en")) {
      throw Error(
          "E972",
          fmt::format("language is '{}', but the model knows only English", options_.language),
          "Use a model without .en in its name.");
    }
    options_.language = "en";
  }

  std::vector<Segment> transcribe(std::span<const float> samples) override {
    whisper_full_params settings = whisper_full_default_params(
        options_.beam_search ? WHISPER_SAMPLING_BEAM_SEARCH : WHISPER_SAMPLING_GREEDY);
    settings.n_threads = options_.threads;
    settings.language = options_.language.c_str();
    settings.no_context = true;  // The text before may be another stream's.
    settings.print_progress = false;

    std::vector<float> padded(samples.begin(), samples.end());
    padded.resize(std::max(padded.size(), kFewestSamples));
    whisper_context* context = context_.get();
    if (options_.short_window) {
      settings.audio_ctx = std::min(short_window_for(padded.size()), whisper_n_audio_ctx(context));
    }
    if (whisper_full(context, settings, padded.data(), static_cast<int>(padded.size())) != 0) {
      throw Error("E973", "whisper.cpp failed: " + take_complaint(),
                  "Check that the model is whole, and that there is memory for it.");
    }
    std::vector<Segment> segments(whisper_full_n_segments(context));
    for (int index = 0; Segment & segment : segments) {
      segment = {static_cast<double>(whisper_full_get_segment_t0(context, index)) / kTicksInSecond,
                 static_cast<double>(whisper_full_get_segment_t1(context, index)) / kTicksInSecond,
                 std::string(trimmed(whisper_full_get_segment_text(context, index)))};
      index += 1;
    }
    return segments;
  }

 private:
  TranscriberOptions options_;
  std::unique_ptr<whisper_context, void (*)(whisper_context*)> context_{nullptr, whisper_free};
};

}  // namespace
}  // namespace framelane::audio

framelane::audio::Transcriber* framelane_open_whisper(
    const framelane::audio::TranscriberOptions& options) {
  return new framelane::audio::Whisper(options);
}
