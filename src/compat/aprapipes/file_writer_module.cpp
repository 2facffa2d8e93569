#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "compat/aprapipes/index_pattern.h"
#include "core/output_file.h"
#include "core/property_specs.h"
#include "framelane/module.h"
#include "framelane/record_text.h"
#include "modules/io/name_claims.h"
#include "modules/io/record_json.h"
#include "modules/io/write_steps.h"

namespace framelane::aprapipes {
namespace {

/// Records are written as text, because their bytes mean nothing without their layout. A histogram
/// is plain floats, as ApraPipes' Array is.
void write_frame(const FrameData& frame, OutputFile& file) {
  if (const RecordText* text = text_of_records(frame)) {
    file.write(text->plain);
  } else if (const auto* records = std::get_if<RecordsFormat>(&frame.payload.format);
             records != nullptr && !(records->layout && records->layout->name == "histograms")) {
    file.write(io::records_to_json_line(frame));
  } else if (frame.payload.buffer) {
    io::write_packed(frame.payload, file);
  }
}

/// Replaces each frame's index by its place among those that arrive, so that the files of a
/// pattern have no gaps for a reader to stop at.
class NumberStep final : public Step {
 public:
  explicit NumberStep(IndexPattern pattern) : pattern_(std::move(pattern)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    FrameData numbered = *frame;
    numbered.info.index = next_++;
    if (pattern_.has_index() || numbered.info.index == 0) {
      claim(pattern_.path_for(numbered.info.index));
    }
    context.emit(make_frame(std::move(numbered)));
  }

 private:
  /// Two writers with one pattern would clash at every frame.
  void claim(const std::string& path) try {
    if (!is_stream(path)) claims_->claim(path);
  } catch (const Error& error) {
    throw FatalError(error.diagnostic().code, error.diagnostic().message,
                     "Give each writer a name of its own.");
  }

  const IndexPattern pattern_;
  const std::shared_ptr<io::NameClaims> claims_ = io::NameClaims::for_new_writer();
  uint64_t next_ = 0;
};

/// Each frame makes a whole file. Without an index it replaces the last, so order matters.
class ReplaceStep final : public Step {
 public:
  ReplaceStep(IndexPattern pattern, OverwritePolicy policy)
      : pattern_(std::move(pattern)), policy_(std::move(policy)) {}

  StepTraits traits() const override {
    return {.kind = pattern_.has_index() ? StepKind::Stateless : StepKind::Serial};
  }

  void process(Frame frame, StepContext& /*context*/) override {
    const auto file = OutputFile::open(pattern_.path_for(frame->info.index), policy_);
    write_frame(*frame, *file);
    file->commit();
  }

 private:
  const IndexPattern pattern_;
  const OverwritePolicy policy_;
};

/// Blocking, because the file may be a pipe.
class AppendStep final : public Step {
 public:
  AppendStep(std::string path, OverwritePolicy policy)
      : path_(std::move(path)), policy_(std::move(policy)) {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  void process(Frame frame, StepContext& /*context*/) override try {
    if (!file_) file_ = OutputFile::open_to_append(path_, policy_);
    file_->append_whole([&] { write_frame(*frame, *file_); });
  } catch (const Error& error) {
    throw FatalError(error.diagnostic());  // Every frame depends on the one file.
  }

  void finish(StepContext& /*context*/) override {
    if (file_) file_->commit();
  }

 private:
  const std::string path_;
  const OverwritePolicy policy_;
  std::unique_ptr<OutputFile> file_;
};

/// With `append`, all frames have the name of index 0.
IndexPattern pattern_of(Properties properties) {
  if (properties.flag("append")) properties.set(kPatternKey, IndexPattern(properties).path_for(0));
  return IndexPattern(properties);
}

void configure(const Properties& properties, Pins& /*pins*/) {
  const std::string path = IndexPattern(properties).path_for(0);
  std::error_code ignored;
  if (!path.ends_with('/') && !std::filesystem::is_directory(path, ignored)) return;
  throw Error("E042", fmt::format("'{}' is a folder; expected a file name", path),
              "Add a name such as frame_????.jpg.");
}

Stages create(const StepSetup& setup) {
  const IndexPattern pattern = pattern_of(setup.properties);
  OverwritePolicy policy;
  if (!setup.properties.flag("overwrite_inputs")) policy.is_protected = setup.is_input_file;
  Stages stages = make_stages(std::make_unique<NumberStep>(pattern));
  const std::string first = pattern.path_for(0);
  if (setup.properties.flag("append") || (!pattern.has_index() && is_stream(first))) {
    stages.push_back(std::make_unique<AppendStep>(first, policy));
  } else {
    stages.push_back(std::make_unique<ReplaceStep>(pattern, policy));
  }
  return stages;
}

const Registration kFileWriterModule([](Registry& registry) {
  registry.add(
      {.name = "FileWriterModule",
       .category = Category::Sink,
       .help =
           "Writes each frame's bytes as they are, whatever the extension, and records as their "
           "text or a line of JSON.",
       .tags = {"function:write", "backend:cpu", "media:file"},
       .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Host}}},
       .properties =
           {{.name = kPatternKey,
             .key_class = KeyClass::Required,
             .help = "A name in which a run of ? counts the frames from 0. With no ?, each frame "
                     "replaces the last."},
            flag_property("append", false, "Adds every frame to the end of the file of index 0."),
            flag_property("overwrite_inputs", false,
                          "Allow changing a file that the pipeline reads.")},
       .configure = configure,
       .create = create});
});

}  // namespace
}  // namespace framelane::aprapipes
