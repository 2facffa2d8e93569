#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "framelane/module.h"
#include "modules/audio/resampler.h"
#include "modules/audio/wav_file.h"
#include "modules/io/finished_outputs.h"
#include "modules/io/name_claims.h"
#include "modules/io/writer_properties.h"

namespace framelane::audio {
namespace {

constexpr io::OutputFormat kWav{"wav", "wav", {FrameKind::Audio}, "", true};

io::OutputTarget target_of(const Properties& properties) {
  const std::string path = io::output_template(properties);
  if (!lower_case(path).ends_with(".wav") && !path.ends_with("{ext}") && !is_stream(path)) {
    throw Error("E610", fmt::format("'{}' does not end in .wav", path),
                "End it with .wav or, for a folder, /. FileWriter writes bare samples as .raw.");
  }
  return {properties, kWav};
}

ElementType element_to_write(const Properties& properties, ElementType arriving) {
  if (properties.has("sample_format")) {
    const std::string& name = properties.text("sample_format");
    return name == "s16" ? ElementType::I16 : name == "s32" ? ElementType::I32 : ElementType::F32;
  }
  return arriving == ElementType::U8    ? ElementType::I16
         : arriving == ElementType::F64 ? ElementType::F32
                                        : arriving;
}

/// One stream's file, which is null if it is skipped or has failed.
struct Output {
  std::optional<Resampler> converter;
  std::unique_ptr<WavFile> file;
  uint32_t stream = 0;
};

class WriteStep final : public StreamStep<Output> {
 public:
  explicit WriteStep(const StepSetup& setup)
      : properties_(setup.properties),
        target_(target_of(properties_)),
        policy_(io::overwrite_policy(setup)),
        marker_(setup) {}

  StepTraits traits() const override {
    return {.kind = target_.is_stream() ? StepKind::Blocking : StepKind::Serial};
  }

  void process(Frame frame, StepContext& context) override {
    context_ = &context;
    std::unique_ptr<Output>& output = stream_of(frame->info);
    if (!output) open(*(output = std::make_unique<Output>()), *frame);
    if (!output->file) return context.count_named("skipped", 1);
    // A write that throws takes the file with it.
    std::unique_ptr<WavFile> file = std::move(output->file);
    const SoundShape shape = shape_of(*frame);
    if (shape != output->converter->from()) {
      file->commit();
      throw Error("E966",
                  fmt::format("the sound changes its format, from {} to {}; the file ends there",
                              to_string(output->converter->from()), to_string(shape)),
                  "Set sample_rate and channels, and keep to one type of sample.");
    }
    const bool fits = shape == output->converter->to();
    file->write(fits ? frame->payload : output->converter->convert(frame->payload, context));
    output->file = std::move(file);
  }

  void on_event(const Event& event, StepContext& context) override {
    marker_.on_event(event, context);
    StreamStep::on_event(event, context);
  }

 private:
  void open(Output& output, const FrameData& first) {
    SoundShape shape = shape_of(first);
    shape.element = element_to_write(properties_, shape.element);
    output.converter.emplace(shape_of(first), shape);
    FrameData named = first;
    named.info.index = next_number_++;
    const std::string path = target_.path_for(named);
    output.stream = first.info.stream;
    marker_.file_begun(output.stream, path);
    claims_->claim(path);
    if (auto file = OutputFile::open(path, policy_)) {
      output.file = std::make_unique<WavFile>(std::move(file), shape,
                                              [this] { return context_->stop_requested(); });
    }
  }

  void end(Output& output, StepContext& context) override {
    context_ = &context;
    if (!output.file) return;
    output.file->commit();
    if (!target_.is_stream()) marker_.file_written(output.stream);
  }

  const Properties properties_;
  const io::OutputTarget target_;
  const OverwritePolicy policy_;
  io::StreamMarker marker_;
  std::shared_ptr<io::NameClaims> claims_ = io::NameClaims::for_new_writer();
  StepContext* context_ = nullptr;  // Of the call in progress.
  uint64_t next_number_ = 0;
};

void configure(const Properties& properties, Pins& pins) {
  target_of(properties);
  set_shape(properties, pins.inputs[0]);
}

Facts probe(const Properties& properties) {
  const io::OutputTarget target = target_of(properties);
  if (!target.has_index()) return io::writer_facts(properties, target);
  return facts_with({.objection = "{index} counts the files that one run writes"});
}

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs{
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A .wav file's name with {name}, {dir} or {index} in it, a folder, or - for "
               "standard output."},
      {.name = "sample_format",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Derived,
       .choices = {"s16", "s32", "f32"},
       .help = "16-bit or 32-bit integers, or floats. Unset keeps the input's."}};
  std::ranges::move(shape_properties(), std::back_inserter(specs));
  std::ranges::move(io::overwrite_properties(), std::back_inserter(specs));
  return specs;
}

const Registration kAudioWriter([](Registry& registry) {
  registry.add(
      {.name = "AudioWriter",
       .category = Category::Sink,
       .help = "Writes each stream of sound as a WAV file, which appears when it is whole.",
       .tags = {"function:write", "backend:cpu", "media:audio"},
       .pins = {.inputs = {audio_pin("input")}},
       .properties = properties(),
       .configure = configure,
       .probe = probe,
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<WriteStep>(setup));
       }});
});

}  // namespace
}  // namespace framelane::audio
