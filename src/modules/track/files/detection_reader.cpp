#include <algorithm>

#include "core/property_specs.h"
#include "framelane/derivation.h"
#include "framelane/module.h"
#include "modules/io/find_files.h"
#include "modules/io/paths.h"
#include "modules/track/files/detection_source.h"
#include "modules/track/files/sequence_info.h"

namespace framelane::track_files {
namespace {

constexpr size_t kSampledFiles = 16;

/// Nothing for an empty file, or a bad one, which fails by name when its turn comes.
std::optional<int> keypoints_in_first_row(const std::string& path, const RowRules& rules) try {
  DetectionRows rows(TextInput(path), path, rules);
  return rows.next() != nullptr ? std::optional(rows.keypoint_count()) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

/// Reads no pipe, and estimates the frames if the first few files all have a known length.
Facts probe(const Properties& properties) {
  const std::string& path = properties.text("path");
  auto inputs = std::make_shared<DetectionInputs>();
  inputs->rules.max_frames = properties.integer("max_frames");
  inputs->is_standard_input = io::reads_standard_input(properties);
  inputs->files = inputs->is_standard_input
                      ? io::list_standard_input()
                      : io::find_files(io::resolve_user_path(path), properties.flag("recursive"),
                                       io::Wanted::Detections);
  const io::FileList& files = *inputs->files;
  inputs->is_pipe = io::reads_pipe(properties, files);

  Facts facts = io::facts_of(inputs->files);
  facts.stream_count = static_cast<uint32_t>(files.size());
  facts.state = inputs;
  SelectionFacts selection = io::streams_of(inputs->files, inputs->is_pipe);
  selection.input = [inputs](size_t position) {
    return io::stream_input(source_of(*inputs->files, position), position);
  };
  add_selection_facts(facts, std::move(selection));
  facts.frame_count.reset();
  if (inputs->is_pipe) return facts;

  RowRules& rules = inputs->rules;
  const size_t sampled = std::min(files.size(), kSampledFiles);
  uint64_t frames = 0;
  bool are_lengths_known = true;
  for (size_t position = 0; position < sampled; ++position) {
    const std::string file = files.path(position);
    if (!rules.keypoint_count) rules.keypoint_count = keypoints_in_first_row(file, rules);
    const std::optional<uint64_t> length = find_sequence_info(file, rules.max_frames).length;
    are_lengths_known = are_lengths_known && length;
    frames += length.value_or(0);
  }
  if (are_lengths_known) facts.frame_count = frames * files.size() / std::max<size_t>(sampled, 1);
  return facts;
}

const DetectionInputs& inputs_of(const Facts& facts) {
  return *static_cast<const DetectionInputs*>(facts.state.get());
}

void derive(Derivation& derivation) {
  Properties& notes = derivation.contract.notes;
  notes.set("has_picture", false);
  if (const std::optional<int> count = inputs_of(derivation.facts).rules.keypoint_count) {
    notes.set("keypoint_count", int64_t{*count});
  }
  const Properties& properties = derivation.properties();
  if (properties.has("score_scale")) notes.set("score_scale", properties.number("score_scale"));
}

Stages create(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  return make_stages(make_detection_source(
      {.inputs = inputs_of(setup.facts),
       .selection = InputSelection::of(setup, setup.facts.stream_count),
       .fps = properties.has("fps") ? std::optional(properties.number("fps")) : std::nullopt,
       .streams = static_cast<size_t>(properties.integer("streams")),
       .first_stream = setup.first_stream}));
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A file, a folder, a glob (** recurses) or - for standard input."},
      io::recursive_property(),
      {.name = "fps",
       .type = PropertyType::Float,
       .key_class = KeyClass::Derived,
       .min = kLeastFps,
       .max = kMostFps,
       .help = "Frames a second. Unset, that of a seqinfo.ini beside the file or one folder up, "
               "or else 30."},
      {.name = "score_scale",
       .type = PropertyType::Float,
       .key_class = KeyClass::Derived,
       .min = 0.01,
       .max = 1000,
       .help = "What the detector's scores reach where YOLO's reach 1, for Track."},
      integer_property("streams", 16, 1, 512, "How many files are read at once."),
      integer_property("max_frames", 10'000'000, 1, 2e9, "A higher frame number is refused."),
  };
}

const Registration kDetectionReader([](Registry& registry) {
  registry.add({.name = "DetectionReader",
                .category = Category::Source,
                .help = "Reads boxes or poses from MOTChallenge text, one stream a file.",
                .tags = {"function:read", "backend:cpu"},
                .pins = {.outputs = {{.name = "output",
                                      .kinds = {FrameKind::Records},
                                      .memory = PinMemory::Host}}},
                .properties = properties(),
                .probe = probe,
                .derive = derive,
                .create = create,
                .selects_inputs = true});
});

}  // namespace
}  // namespace framelane::track_files
