#include <fmt/format.h>

#include "core/timestamp.h"
#include "framelane/module.h"
#include "modules/io/find_files.h"
#include "modules/io/paths.h"
#include "modules/io/read_steps.h"

namespace framelane::io {
namespace {

FrameData listed_file(const FileList& files, uint32_t stream, uint64_t index) {
  return {.info = {.stream = stream,
                   .index = index,
                   .source = std::make_shared<Source>(files.source(index % files.size()))}};
}

/// Sends an empty frame that names each file, so that the next stage can read many at once.
class ListStep final : public Step {
 public:
  ListStep(std::shared_ptr<const FileList> files, const StepSetup& setup)
      : files_(std::move(files)),
        selection_(InputSelection::of(setup, *setup.facts.frame_count)),
        stream_(setup.first_stream) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  bool produce(StepContext& context) override {
    if (selection_->is_empty()) return false;
    if (selection_->taken() == 0) files_->report_passed_over("no image", context);
    context.emit(make_frame(listed_file(*files_, stream_, selection_->take())));
    return true;
  }

 private:
  std::shared_ptr<const FileList> files_;
  std::shared_ptr<InputSelection> selection_;
  uint32_t stream_;
};

/// The folders of a list that is grouped by them, each as a stream of timed frames.
class Sequences {
 public:
  Sequences(std::shared_ptr<const FileList> files, double fps)
      : files_(std::move(files)), period_ns_(1e9 / fps) {
    for (size_t position = 1; position < files_->size(); ++position) {
      if (files_->folder(position) != files_->folder(position - 1)) starts_.push_back(position);
    }
    starts_.push_back(files_->size());
  }

  const FileList& files() const { return *files_; }
  size_t size() const { return starts_.size() - 1; }
  size_t length(size_t sequence) const { return starts_[sequence + 1] - starts_[sequence]; }

  FrameInfo frame(size_t sequence, uint64_t index, uint32_t first_stream) const {
    return {.stream = first_stream + static_cast<uint32_t>(sequence),
            .index = index,
            .timestamp_ns = nearest_timestamp(static_cast<double>(index) * period_ns_),
            .duration_ns = nearest_timestamp(period_ns_),
            .source = std::make_shared<Source>(files_->source(starts_[sequence] + index))};
  }

  InputFile input(size_t sequence) const {
    InputFile input{.path = std::string(split_path(files_->path(starts_[sequence])).folder) + '/',
                    .kind = InputFile::Kind::Sequence};
    for (size_t index = 0; index < length(sequence); ++index) {
      input.frames.push_back({.info = frame(sequence, index, 0)});
    }
    return input;
  }

 private:
  std::shared_ptr<const FileList> files_;
  double period_ns_;
  std::vector<size_t> starts_{0};  // And the end of the last.
};

/// Like ListStep, but each folder is a stream of timed frames, as a video is.
class SequenceListStep final : public Step {
 public:
  SequenceListStep(std::shared_ptr<const FileList> files, const StepSetup& setup)
      : sequences_(std::move(files), setup.properties.number("fps")),
        selection_(InputSelection::of(setup, sequences_.size())),
        first_stream_(setup.first_stream) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  bool produce(StepContext& context) override {
    if (next_index_ == 0) {
      if (selection_->is_empty()) return false;
      if (selection_->taken() == 0) sequences_.files().report_passed_over("no image", context);
      sequence_ = selection_->take();
    }
    FrameInfo info = sequences_.frame(sequence_, next_index_, first_stream_);
    if (next_index_ == 0) context.emit_event({EventKind::BeginStream, info});
    context.emit(make_frame({.info = info}));
    info.index = ++next_index_;
    if (next_index_ == sequences_.length(sequence_)) {
      context.emit_event({EventKind::EndStream, info});
      next_index_ = 0;
    }
    return true;
  }

 private:
  Sequences sequences_;
  std::shared_ptr<InputSelection> selection_;
  uint32_t first_stream_;
  size_t sequence_ = 0;
  uint64_t next_index_ = 0;
};

SelectionFacts pictures_of(const std::shared_ptr<const FileList>& files) {
  return {.input_count = files->size(), .input = [files](size_t position) {
            return InputFile{.path = files->path(position),
                             .frames = {listed_file(*files, 0, position)}};
          }};
}

SelectionFacts sequences_of(const std::shared_ptr<const FileList>& files, double fps) {
  const auto sequences = std::make_shared<const Sequences>(files, fps);
  return {.input_count = sequences->size(),
          .input = [sequences](size_t position) { return sequences->input(position); }};
}

Facts probe(const Properties& properties) {
  const std::shared_ptr<FileList> files =
      reads_standard_input(properties)
          ? list_standard_input()
          : find_files(resolve_user_path(properties.text("path")), properties.flag("recursive"));
  const auto repeat = static_cast<uint64_t>(properties.integer("repeat"));
  Facts facts = facts_of(files);
  facts.frame_count = files->size() * repeat;
  SelectionFacts selection = pictures_of(files);
  if (properties.has("fps")) {
    if (repeat > 1) {
      throw Error("E206", fmt::format("repeat is {}, but a sequence is read only once", repeat),
                  "Leave repeat or fps out.");
    }
    files->group_by_folder();
    selection = sequences_of(files, properties.number("fps"));
    facts.stream_count = static_cast<uint32_t>(selection.input_count);
  }
  if (!reads_pipe(properties, *files)) {
    sample_headers(*files, facts);
  } else if (repeat > 1) {
    throw Error("E206", fmt::format("repeat is {}, but a pipe can be read only once", repeat),
                "Read from a file, or leave repeat out.");
  } else {
    selection.objection = "it reads a pipe";
  }
  if (repeat > 1) selection.objection = "repeat reads each file more than once";
  add_selection_facts(facts, std::move(selection));
  return facts;
}

void configure(const Properties& properties, Pins& pins) {
  for (const char* name : {"max_pixels", "autorotate"}) {
    if (!properties.has(name)) continue;
    pins.outputs[0].codec_properties.set(name, properties.values().at(name));
  }
}

std::unique_ptr<Step> make_list_step(const StepSetup& setup,
                                     const std::shared_ptr<const FileList>& files) {
  if (setup.properties.has("fps")) return std::make_unique<SequenceListStep>(files, setup);
  return std::make_unique<ListStep>(files, setup);
}

Stages create(const StepSetup& setup) {
  const auto files = std::static_pointer_cast<const FileList>(setup.facts.state);
  const auto max_bytes = static_cast<uint64_t>(setup.properties.integer("max_bytes"));
  return make_stages(make_list_step(setup, files),
                     reads_pipe(setup.properties, *files)
                         ? make_pipe_read_step(max_bytes, reads_standard_input(setup.properties))
                         : make_file_read_step(max_bytes));
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A file, a folder, a glob (** recurses) or - for standard input."},
      recursive_property(),
      {.name = "repeat",
       .type = PropertyType::Int,
       .default_value = int64_t{1},
       .min = 1,
       .max = 1e9,
       .help = "How many times to read the whole list."},
      {.name = "fps",
       .type = PropertyType::Float,
       .key_class = KeyClass::Derived,
       .min = 0.001,
       .max = 1e6,
       .help = "Makes each folder a stream of this many frames a second, as a video is."},
      {.name = "max_bytes",
       .type = PropertyType::Int,
       .default_value = int64_t{2} << 30,
       .min = 1,
       .help = "A larger file is refused."},
      {.name = "max_pixels",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .help = "The decoder refuses a picture with more pixels. Unset leaves its own limit."},
      {.name = "autorotate",
       .type = PropertyType::Bool,
       .key_class = KeyClass::Derived,
       .help = "Whether the decoder turns pictures upright by their EXIF tag. Unset, it does."},
  };
}

const Registration kFileReader([](Registry& registry) {
  registry.add({.name = "FileReader",
                .category = Category::Source,
                .help = "Reads image files in natural order, one frame a file.",
                .tags = {"function:read", "backend:cpu", "media:image", "format:encoded"},
                .pins = {.outputs = {{.name = "output",
                                      .kinds = {FrameKind::Encoded},
                                      .codec = std::string(kAnyImageCodec),
                                      .memory = PinMemory::Host}}},
                .properties = properties(),
                .configure = configure,
                .probe = probe,
                .create = create,
                .selects_inputs = true});
});

}  // namespace
}  // namespace framelane::io
