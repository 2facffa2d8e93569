#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/property_specs.h"
#include "core/shared_library.h"
#include "core/text.h"
#include "framelane/module.h"
#include "framelane/record_text.h"
#include "modules/audio/resampler.h"
#include "modules/audio/speech/model_file.h"
#include "modules/audio/speech/speech_splitter.h"
#include "modules/audio/speech/transcriber.h"
#include "modules/io/paths.h"

namespace framelane::audio {
namespace {

constexpr SoundShape kHeard{ElementType::F32, kSpeechRate, 1};
/// whisper.cpp gains little from more.
constexpr int kMostThreads = 8;

struct SegmentRecord {
  double start = 0;
  double end = 0;
};

const std::shared_ptr<const RecordLayout>& segment_layout() {
  static const auto layout = std::make_shared<const RecordLayout>(
      RecordLayout{"segments",
                   sizeof(SegmentRecord),
                   {{"start", ElementType::F64, offsetof(SegmentRecord, start)},
                    {"end", ElementType::F64, offsetof(SegmentRecord, end)}}});
  return layout;
}

/// Whisper describes other sounds, as in `[BLANK_AUDIO]` or `(door closes)`.
bool has_words(std::string_view text) {
  int depth = 0;
  for (const unsigned char letter : text) {
    if (letter == '[' || letter == '(') depth += 1;
    if ((letter == ']' || letter == ')') && depth > 0) depth -= 1;
    if (depth == 0 && (letter >= 0x80 || std::isalnum(letter) != 0)) return true;
  }
  return false;
}

/// `segments` are timed from the frame's start.
Frame transcript_frame(FrameInfo info, const std::vector<Segment>& segments, StepContext& context) {
  const auto stream_time = [&](double seconds) {
    const double within = std::min(seconds * 1e9, static_cast<double>(info.duration_ns));
    return std::round((static_cast<double>(info.timestamp_ns) + within) / 1e6) / 1e3;
  };
  Payload payload =
      context.allocate(RecordsFormat{segment_layout(), segments.size()}, MemoryType::Host);
  RecordText text{.layout = segment_layout(), .fields = {{.name = "text"}}};
  for (uint8_t* record = payload.planes[0].data; const Segment& segment : segments) {
    const SegmentRecord times{stream_time(segment.start), stream_time(segment.end)};
    std::memcpy(std::exchange(record, record + sizeof times), &times, sizeof times);
    text.fields[0].values.push_back(segment.text);
    text.plain += segment.text + '\n';
  }
  FrameData frame{.info = std::move(info), .payload = std::move(payload)};
  frame.attach(std::make_shared<const RecordText>(std::move(text)));
  return make_frame(std::move(frame));
}

std::unique_ptr<Transcriber> open_transcriber(const StepSetup& setup) {
  const std::filesystem::path library = Registry::family_folder() / "libframelane-whisper.so";
  if (std::error_code ignored; !std::filesystem::exists(library, ignored)) {
    throw Error("E971", "this Framelane was built without whisper.cpp",
                "Install micromamba and run scripts/setup, or install whisper.cpp 1.8 with its "
                "headers; then build again.");
  }
  const auto open = reinterpret_cast<decltype(&framelane_open_whisper)>(
      load_symbol(library, "framelane_open_whisper"));
  const Properties& properties = setup.properties;
  return std::unique_ptr<Transcriber>(
      open({.model_path = io::resolve_user_path(properties.text("modelPath")),
            .language = lower_case(properties.text("language")),
            .beam_search = properties.text("samplingStrategy") == "BEAM_SEARCH",
            .short_window = properties.flag("short_window"),
            .threads = std::min(setup.threads, kMostThreads)}));
}

/// A stretch of a stream with no jump in its times.
struct Run {
  Resampler to_floats;
  SampleClock clock;
  SpeechSplitter splitter;
};

struct Listener {
  FrameInfo first;
  std::optional<Run> run;
  bool has_sent = false;
  bool has_failed = false;
};

class TranscribeStep final : public StreamStep<Listener> {
 public:
  explicit TranscribeStep(const StepSetup& setup)
      : splitting_{setup.properties.number("pause"), setup.properties.number("silence_db"),
                   static_cast<size_t>(setup.properties.integer("bufferSize"))},
        transcriber_(open_transcriber(setup)) {}

  /// whisper.cpp keeps a team of threads for each thread that calls it.
  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  void process(Frame frame, StepContext& context) override {
    const FrameInfo& info = frame->info;
    std::unique_ptr<Listener>& listener = stream_of(info);
    if (!listener) listener = std::make_unique<Listener>(Listener{.first = info});
    if (listener->has_failed) return;
    const SoundShape shape = shape_of(*frame);
    if (shape.sample_rate != kHeard.sample_rate || shape.channels != kHeard.channels) {
      listener->has_failed = true;
      throw Error("E902", fmt::format("expected {}, but the sound is {}", to_string(kHeard),
                                      to_string(shape)));
    }
    std::optional<Run>& run = listener->run;
    // Frames with no times count as one unbroken run.
    const bool jumps = run && info.duration_ns > 0 && !run->clock.continues_at(info.timestamp_ns);
    if (jumps || (run && run->to_floats.from() != shape)) end_run(*listener, context);
    if (!run)
      run.emplace(
          Run{{shape, kHeard}, {info.timestamp_ns, kSpeechRate}, SpeechSplitter(splitting_)});

    const Payload floats = run->to_floats.convert(frame->payload, context);
    const std::span samples(reinterpret_cast<const float*>(floats.planes[0].data),
                            sample_count(floats));
    run->clock.advance(samples.size());
    transcribe(*listener, run->splitter.push(samples), context);
  }

 private:
  /// A stream with no speech gives one empty frame, so that a writer makes its file.
  void end(Listener& listener, StepContext& context) override {
    end_run(listener, context);
    if (listener.has_sent || listener.has_failed) return;
    context.emit(transcript_frame(numbered(listener.first), {}, context));
  }

  void end_run(Listener& listener, StepContext& context) {
    if (listener.run) transcribe(listener, listener.run->splitter.finish(), context);
    listener.run.reset();
  }

  void transcribe(Listener& listener, const std::vector<Utterance>& utterances,
                  StepContext& context) {
    for (const Utterance& utterance : utterances) {
      const SampleClock& clock = listener.run->clock;
      FrameInfo info = listener.first;
      info.timestamp_ns = clock.time_of(utterance.first_sample);
      info.duration_ns =
          clock.time_of(utterance.first_sample + std::ssize(utterance.samples)) - info.timestamp_ns;
      context.count_named("utterances", 1);
      try {
        std::vector<Segment> segments = transcriber_->transcribe(utterance.samples);
        std::erase_if(segments, [](const Segment& segment) { return !has_words(segment.text); });
        if (segments.empty()) continue;
        context.emit(transcript_frame(numbered(info), segments, context));
      } catch (const Error&) {
        context.fail(numbered(info), diagnose_current_exception());
      }
      listener.has_sent = true;
    }
  }

  FrameInfo numbered(FrameInfo info) {
    info.index = next_indexes_[info.stream]++;
    return info;
  }

  const SpeechSplitter::Options splitting_;
  const std::unique_ptr<Transcriber> transcriber_;
  std::map<uint32_t, uint64_t> next_indexes_;
};

Facts probe(const Properties& properties) {
  const std::string path = io::resolve_user_path(properties.text("modelPath"));
  check_model_file(path);
  struct stat model {};
  stat(path.c_str(), &model);
  return {.reads_file = [model](const FileIdentity& file) {
    return file.device == model.st_dev && file.inode == model.st_ino;
  }};
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "modelPath",
       .key_class = KeyClass::Required,
       .help = "A Whisper model in whisper.cpp's ggml format."},
      integer_property(
          "bufferSize", 16'000, 1000, 100'000,
          "The fewest samples, at 16 kHz, to gather before a pause ends an utterance."),
      {.name = "samplingStrategy",
       .type = PropertyType::Choice,
       .default_value = std::string("GREEDY"),
       .choices = {"GREEDY", "BEAM_SEARCH"},
       .help = "Whether to follow the likeliest word alone, or several."},
      {.name = "language",
       .default_value = std::string("en"),
       .help = "The code of the spoken language, or auto, which takes twice as long."},
      flag_property("short_window", false,
                    "Fits the model's 30 s window to each utterance. Short ones are several times "
                    "faster, but have more errors in noise."),
      {.name = "pause",
       .type = PropertyType::Float,
       .default_value = 2.0,
       .min = 0,
       .max = 30,
       .help = "This many seconds without speech end an utterance. With 0 the model hears "
               "everything, silence too."},
      {.name = "silence_db",
       .type = PropertyType::Float,
       .default_value = -65.0,
       .min = -120,
       .max = 0,
       .help = "Sound below this level, in dB of full scale, is never taken for speech."},
  };
}

const Registration kAudioToText([](Registry& registry) {
  Pin input = audio_pin("input");
  input.sample_rate = kHeard.sample_rate;
  input.channels = kHeard.channels;
  registry.add(
      {.name = "AudioToTextXForm",
       .help = "Transcribes speech with whisper.cpp, as segments of text with their times.",
       .tags = {"function:transcribe", "function:speech-to-text", "backend:cpu", "backend:whisper",
                "media:audio"},
       .pins = {{input},
                {{.name = "output", .kinds = {FrameKind::Records}, .memory = PinMemory::Host}}},
       .properties = properties(),
       .probe = probe,
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<TranscribeStep>(setup));
       }});
});

}  // namespace
}  // namespace framelane::audio
