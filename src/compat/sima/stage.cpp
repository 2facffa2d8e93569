#include "compat/sima/stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "compat/sima/buffer_layout.h"
#include "compat/sima/config.h"
#include "compat/sima/pack_files.h"
#include "compat/sima/translate.h"
#include "framelane/derivation.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::sima {
namespace {

using Parts = std::vector<CompositePart>;

void check_required(const StageKind& kind, const Properties& values) {
  for (const Key& key : kind.keys) {
    // A depth that meant the channels has been given their name.
    if (key.spec.key_class != KeyClass::Required || key.name().ends_with("_depth")) continue;
    if (values.has(key.name()) || (key.is_waived != nullptr && key.is_waived(values))) continue;
    throw Error("E205", fmt::format("the {} stage needs '{}'", kind.name, key.name()),
                fmt::format("Add it to the config, or set it as a property. {}", key.spec.help));
  }
}

void check_room(const Properties& values, const std::string& key, size_t needed,
                std::string_view what) {
  const size_t declared = declared_bytes(values, key);
  if (declared == 0 || declared >= needed) return;
  throw Error("E582",
              fmt::format("'{}' declares {} bytes, but {} take {}", key, declared, what, needed),
              "Correct the size, or remove it to have it worked out.");
}

size_t dense_bytes(std::vector<TensorSpec> tensors, std::optional<ElementType> element) {
  for (TensorSpec& spec : tensors) {
    spec.tiling.reset();
    spec.element = element.value_or(spec.element);
  }
  return tensor::pack(tensors);
}

/// A buffer may be larger than its tensors, as one for a batch is.
void check_sizes(const StageKind& kind, const Properties& values) {
  if (kind.kernel == Kernel::Preproc || kind.kernel == Kernel::Quantize) return;
  if (kind.kernel == Kernel::BoxDecode) {
    const auto boxes = values.has("topk") ? values.integer("topk") : 1;
    check_room(values, "buffers.output.size", kCountBytes + boxes * bytes_for_a_box(values),
               fmt::format("the count and the boxes ('topk' is {})", boxes));
  }
  const Properties buffer = buffer_of(kind, values);
  if (!settles_sizes(buffer)) return;
  std::vector<TensorSpec> tensors = described_tensors(buffer);
  const size_t bytes = tensor::pack(tensors);
  check_room(values, "buffers.input[*].size", bytes, "the tensors");
  check_room(values, "outputs[*].size", bytes, "the tensors");
  if (kind.kernel == Kernel::Detessellate) {
    check_room(values, "buffers.output.size", dense_bytes(tensors, {}), "the results");
  } else if (values.has("out_sz")) {
    const bool is_half = values.has("fp16_out_en") && values.flag("fp16_out_en");
    check_room(values, "out_sz",
               dense_bytes(tensors, is_half ? ElementType::F16 : ElementType::F32), "the results");
  }
}

void check_decoder(const Properties& values) {
  if (!values.has("decode_type")) return;
  const std::string& type = values.text("decode_type");
  if (type == "yolo" || !family_of(type).empty()) return;
  if (values.has("output") && values.text("output") == "tensors") return;
  throw Error(
      "E587",
      fmt::format("the config is sound, but how SiMa decodes '{}' is not known to Framelane", type),
      "Set output=tensors to get the network's outputs as floats, and decode those.");
}

Error no_model(const Properties& values) {
  return {"E584",
          fmt::format("the mla stage needs an ONNX file: there is none for {}, and a binary for "
                      "SiMa's accelerator cannot run here",
                      quote(values.text("model_path"))),
          "Set model=FILE.onnx to the network that the binary was compiled from, or put that file "
          "beside the config, with the binary's name and .onnx."};
}

Parts load(const StageRequest& request, Diagnostics& warnings) {
  const StageKind& kind = *request.kind;
  Properties written;
  if (request.config != nullptr) written = read_config(*request.config, kind, warnings);
  const Properties overrides = read_overrides(request.properties, kind);
  Properties values = written;
  for (const auto& [name, value] : overrides.values()) values.set(name, value);

  check_required(kind, values);
  // The sizes that a file declares are for its own values, whatever a property changes.
  check_sizes(kind, written);
  check_decoder(values);
  if (kind.kernel == Kernel::Mla && !values.has("model")) {
    const std::string model = request.find_model(values.text("model_path"));
    if (model.empty()) throw no_model(values);
    values.set("model", model);
    // A path into this process's memory must outrank the one that an earlier run's manifest has.
    const bool is_lasting = !model.starts_with(kMemoryFolder);
    if (is_lasting && !overrides.has("model_path")) written.set("model", model);
  }

  Parts parts = translate(kind, values);
  const Parts as_written = translate(kind, written);
  for (CompositePart& part : parts) {
    const auto same = std::ranges::find(as_written, part.name, &CompositePart::name);
    if (same == as_written.end()) continue;
    part.fallback_source = request.config != nullptr ? request.config->name() : "the stage";
    for (const auto& [name, fallback] : same->properties.values()) {
      if (!part.properties.has(name)) continue;
      part.fallbacks.set(name, fallback);
      if (part.properties.values().at(name) == fallback) part.properties.set(name, {});
    }
  }
  return parts;
}

struct Outcome {
  Parts parts;
  Diagnostics warnings;
  std::optional<Diagnostic> failure;
};

const Outcome& outcome_of(const Facts& facts) {
  return *static_cast<const Outcome*>(facts.state.get());
}

}  // namespace

Parts load_stage(const StageRequest& request, Diagnostics& warnings) {
  try {
    return load(request, warnings);
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    if (request.config != nullptr && diagnostic.location.file.empty()) {
      diagnostic.location.file = request.config->name();
    }
    throw Error(std::move(diagnostic));
  }
}

void expand_with(ModuleSchema& schema, Loader load) {
  schema.probe = [load](const Properties& properties) {
    auto outcome = std::make_shared<Outcome>();
    try {
      outcome->parts = load(properties, outcome->warnings);
    } catch (const Error& error) {
      outcome->failure = error.diagnostic();
    }
    return Facts{.state = std::move(outcome)};
  };
  schema.derive = [](Derivation& values) { values.issues = outcome_of(values.facts).warnings; };
  schema.expand = [](const Properties& /*properties*/, const Facts& facts) {
    const Outcome& outcome = outcome_of(facts);
    if (outcome.failure) throw Error(*outcome.failure);
    return outcome.parts;
  };
}

std::vector<PropertySpec> decoder_properties() {
  return {{.name = "output",
           .type = PropertyType::Choice,
           .key_class = KeyClass::Derived,
           .choices = {"records", "sima", "tensors"},
           .help = "Detections (the default), SiMa's box records, or the undecoded floats."},
          {.name = "labels", .key_class = KeyClass::Derived, .help = "As BoxDecode's."}};
}

PropertySpec model_property() {
  return {.name = "model",
          .key_class = KeyClass::Derived,
          .help =
              "The ONNX file that runs in place of the accelerator's binary. Unset, it is "
              "sought beside the config."};
}

}  // namespace framelane::sima
