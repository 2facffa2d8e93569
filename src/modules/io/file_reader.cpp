#include <fmt/format.h>

#include <filesystem>

#include "framelane/module.h"
#include "modules/io/find_files.h"
#include "modules/io/paths.h"
#include "modules/io/posix_file.h"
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

bool reads_standard_input(const Properties& properties) {
  return properties.text("path") == kStandardStream;
}

bool reads_pipe(const Properties& properties, const FileList& files) {
  std::error_code ignored;
  return reads_standard_input(properties) || std::filesystem::is_fifo(files.path(0), ignored);
}

std::shared_ptr<FileList> list_standard_input() {
  auto files = std::make_shared<FileList>("");
  files->add("stdin");
  if (struct stat status{}; fstat(STDIN_FILENO, &status) == 0) {
    files->add_identity(identity_of(status));
  }
  return files;
}

Facts probe(const Properties& properties) {
  const std::shared_ptr<const FileList> files =
      reads_standard_input(properties)
          ? list_standard_input()
          : find_files(resolve_user_path(properties.text("path")), properties.flag("recursive"));
  const auto repeat = static_cast<uint64_t>(properties.integer("repeat"));
  Facts facts = facts_of(files);
  facts.frame_count = files->size() * repeat;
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

Stages create(const StepSetup& setup) {
  const auto files = std::static_pointer_cast<const FileList>(setup.facts.state);
  const auto max_bytes = static_cast<uint64_t>(setup.properties.integer("max_bytes"));
  return make_stages(
      std::make_unique<ListStep>(files, *setup.facts.frame_count, setup.first_stream),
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
