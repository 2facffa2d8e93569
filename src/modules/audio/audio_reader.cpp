#include <filesystem>

#include "framelane/module.h"
#include "modules/audio/sound_decoder.h"
#include "modules/io/find_files.h"
#include "modules/io/paths.h"
#include "modules/video/read/byte_source.h"

namespace framelane::audio {
namespace {

/// A path that ByteSource does not take for standard input.
std::string file_path(const std::string& path) {
  return path == io::kStandardStream ? "./-" : path;
}

/// The path of the one regular file that is read, or nothing.
std::optional<std::string> only_file(const Properties& properties) {
  std::string path = io::resolve_user_path(properties.text("path"));
  std::error_code ignored;
  if (io::reads_standard_input(properties) || !std::filesystem::is_regular_file(path, ignored))
    return {};
  return path;
}

/// Reads the files one after another, each as a stream.
class ReadStep final : public Step {
 public:
  explicit ReadStep(const StepSetup& setup)
      : properties_(setup.properties),
        files_(std::static_pointer_cast<const io::FileList>(setup.facts.state)),
        selection_(InputSelection::of(setup, files_->size())),
        first_stream_(setup.first_stream) {}

  /// A pipe may keep it waiting.
  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  bool produce(StepContext& context) override {
    context_ = &context;
    if (!decoder_ && selection_->is_empty()) return false;
    try {
      if (!decoder_) open_next();
      // A call that sends nothing makes the engine pass on what it has gathered.
      if (bytes_->is_pipe() && std::exchange(has_just_sent_, false)) return true;
      if (Frame frame = decoder_->read(info_, context)) {
        context.emit(std::move(frame));
        info_.index += 1;
        has_just_sent_ = true;
        return true;
      }
    } catch (const Error&) {
      if (!context.stop_requested()) context.fail(info_, diagnose_current_exception());
    }
    end_stream(context);
    return true;
  }

  void finish(StepContext& context) override { end_stream(context); }

 private:
  void open_next() {
    if (selection_->taken() == 0) files_->report_passed_over("no sound", *context_);
    const size_t position = selection_->take();
    info_ = {.stream = first_stream_ + static_cast<uint32_t>(position),
             .source = std::make_shared<Source>(files_->source(position))};
    bytes_.emplace(io::reads_standard_input(properties_) ? properties_.text("path")
                                                         : file_path(files_->path(position)),
                   [this] { return context_->stop_requested(); });
    decoder_.emplace(bytes_->context(), *info_.source, properties_);
    // The plan relies on what the header of a single file tells.
    if (only_file(properties_)) decoder_->keep_shape();
    context_->emit_event({EventKind::BeginStream, info_});
  }

  void end_stream(StepContext& context) {
    if (decoder_) context.emit_event({EventKind::EndStream, info_});
    decoder_.reset();
    bytes_.reset();
  }

  const Properties properties_;
  const std::shared_ptr<const io::FileList> files_;
  const std::shared_ptr<InputSelection> selection_;
  const uint32_t first_stream_;
  StepContext* context_ = nullptr;  // Of the call in progress.
  FrameInfo info_;                  // Of the next frame.
  std::optional<video::ByteSource> bytes_;
  std::optional<SoundDecoder> decoder_;
  bool has_just_sent_ = false;
};

/// Tells the planner the shape of a single file, which may spare a resampler.
void configure(const Properties& properties, Pins& pins) try {
  const std::optional<std::string> path = only_file(properties);
  if (!path) return;
  const video::ByteSource bytes(*path, {});
  const Source source{.extension = std::string(io::split_path(*path).extension)};
  const SoundShape shape = SoundDecoder(bytes.context(), source, properties).shape();
  pins.outputs[0].sample_rate = shape.sample_rate;
  pins.outputs[0].channels = shape.channels;
} catch (const Error&) {
  // The file fails by name when it is read.
}

Facts probe(const Properties& properties) {
  const auto files = io::reads_standard_input(properties)
                         ? io::list_standard_input()
                         : io::find_files(io::resolve_user_path(properties.text("path")),
                                          properties.flag("recursive"), io::Wanted::Sounds);
  Facts facts = io::facts_of(files);
  facts.frame_count.reset();
  facts.stream_count = static_cast<uint32_t>(files->size());
  add_selection_facts(facts, io::streams_of(files, io::reads_pipe(properties, *files)));
  return facts;
}

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs = raw_sound_properties();
  specs.insert(specs.begin(),
               {{.name = "path",
                 .key_class = KeyClass::Required,
                 .help = "A file, a folder, a glob (** recurses) or - for standard input."},
                io::recursive_property()});
  return specs;
}

const Registration kAudioReader([](Registry& registry) {
  registry.add(
      {.name = "AudioReader",
       .category = Category::Source,
       .help = "Reads sound files, and the sound of videos, as samples, one stream a file.",
       .tags = {"function:read", "backend:cpu", "media:audio"},
       .pins = {.outputs = {audio_pin("output")}},
       .properties = properties(),
       .configure = configure,
       .probe = probe,
       .create =
           [](const StepSetup& setup) { return make_stages(std::make_unique<ReadStep>(setup)); },
       .selects_inputs = true});
});

}  // namespace
}  // namespace framelane::audio
