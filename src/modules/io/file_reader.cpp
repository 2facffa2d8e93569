#include <fmt/format.h>

#include <filesystem>

#include "core/timestamp.h"
#include "framelane/module.h"
#include "modules/io/find_files.h"
#include "modules/io/paths.h"
#include "modules/io/read_steps.h"

namespace framelane::io {
namespace {

/// Sends an empty frame that names each file, so that the next stage can read many at once.
class ListStep final : public Step {
 public:
  ListStep(std::shared_ptr<const FileList> files, uint64_t frame_count, uint32_t stream)
      : files_(std::move(files)), frame_count_(frame_count), stream_(stream) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  bool produce(StepContext& context) override {
    if (next_ == frame_count_) return false;
    if (next_ == 0) files_->report_passed_over("no image", context);
    auto source = std::make_shared<Source>(files_->source(next_ % files_->size()));
    context.emit(
        make_frame({.info = {.stream = stream_, .index = next_++, .source = std::move(source)}}));
    return true;
  }

 private:
  std::shared_ptr<const FileList> files_;
  uint64_t frame_count_;
  uint32_t stream_;
  uint64_t next_ = 0;
};

bool starts_folder(const FileList& files, size_t position) {
  return position == 0 || files.folder(position) != files.folder(position - 1);
}

/// Like ListStep, but each folder is a stream of timed frames, as a video is.
class SequenceListStep final : public Step {
 public:
  SequenceListStep(std::shared_ptr<const FileList> files, double fps, uint32_t first_stream)
      : files_(std::move(files)), period_ns_(1e9 / fps), info_{.stream = first_stream} {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  bool produce(StepContext& context) override {
    if (next_ == files_->size()) return false;
    if (next_ == 0) files_->report_passed_over("no image", context);
    info_.source = std::make_shared<Source>(files_->source(next_++));
    info_.timestamp_ns = nearest_timestamp(static_cast<double>(info_.index) * period_ns_);
    info_.duration_ns = nearest_timestamp(period_ns_);
    if (info_.index == 0) context.emit_event({EventKind::BeginStream, info_});
    context.emit(make_frame({.info = info_}));
    info_.index += 1;
    if (next_ == files_->size() || starts_folder(*files_, next_)) {
      context.emit_event({EventKind::EndStream, info_});
      info_ = {.stream = info_.stream + 1};
    }
    return true;
  }

 private:
  std::shared_ptr<const FileList> files_;
  double period_ns_;
  FrameInfo info_;  // Of the next frame.
  size_t next_ = 0;
};

uint32_t count_sequences(const FileList& files) {
  uint32_t count = 0;
  for (size_t position = 0; position < files.size(); ++position) {
    if (starts_folder(files, position)) ++count;
  }
  return count;
}

bool reads_standard_input(const Properties& properties) {
  return properties.text("path") == kStandardStream;
}

bool reads_pipe(const Properties& properties, const FileList& files) {
  std::error_code ignored;
  return reads_standard_input(properties) || std::filesystem::is_fifo(files.path(0), ignored);
}

Facts probe(const Properties& properties) {
  const std::shared_ptr<FileList> files =
      reads_standard_input(properties)
          ? list_standard_input()
          : find_files(resolve_user_path(properties.text("path")), properties.flag("recursive"));
  const auto repeat = static_cast<uint64_t>(properties.integer("repeat"));
  Facts facts = facts_of(files);
  facts.frame_count = files->size() * repeat;
  if (properties.has("fps")) {
    if (repeat > 1) {
      throw Error("E206", fmt::format("repeat is {}, but a sequence is read only once", repeat),
                  "Leave repeat or fps out.");
    }
    files->group_by_folder();
    facts.stream_count = count_sequences(*files);
  }
  if (!reads_pipe(properties, *files)) {
    sample_headers(*files, facts);
  } else if (repeat > 1) {
    throw Error("E206", fmt::format("repeat is {}, but a pipe can be read only once", repeat),
                "Read from a file, or leave repeat out.");
  }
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
  if (!setup.properties.has("fps")) {
    return std::make_unique<ListStep>(files, *setup.facts.frame_count, setup.first_stream);
  }
  return std::make_unique<SequenceListStep>(files, setup.properties.number("fps"),
                                            setup.first_stream);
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
                .create = create});
});

}  // namespace
}  // namespace framelane::io
