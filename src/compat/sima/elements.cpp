// The modules that are named after SiMa's GStreamer elements.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "compat/sima/config.h"
#include "compat/sima/pack_files.h"
#include "compat/sima/stage.h"
#include "framelane/module.h"
#include "modules/io/paths.h"

namespace framelane::sima {
namespace {

namespace fs = std::filesystem;
using Parts = std::vector<CompositePart>;

constexpr const char* kCvu = "simaaiprocesscvu";

/// A config's paths are often the device's, so the file's name alone is tried as well.
std::string model_beside(const fs::path& folder, const std::string& model_path) {
  const fs::path path = fs::path(model_path).replace_extension(".onnx");
  for (const fs::path& candidate : {folder / path, folder / path.filename()}) {
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored)) return candidate;
  }
  return {};
}

const StageKind& chosen_kind(const Properties& properties, const JsonDocument* config) {
  if (properties.has("graph_name")) {
    return *std::ranges::find(stage_kinds(), properties.text("graph_name"), &StageKind::name);
  }
  if (config != nullptr) return cvu_kind_of(*config);
  throw Error("E205", fmt::format("{} needs 'config' or 'graph_name'", kCvu),
              "Set config=FILE.json.");
}

/// With no `kind`, it is one of simaaiprocesscvu's.
Parts load_element(const StageKind* kind, const Properties& properties, Diagnostics& warnings) {
  std::optional<JsonDocument> config;
  fs::path folder;
  if (properties.has("config")) {
    const std::string path = io::resolve_user_path(properties.text("config"));
    config.emplace(read_small_file(path, kMostJsonBytes, "the stage config", "E581"), path);
    folder = fs::path(path).parent_path();
  }
  StageRequest request{
      .kind = kind,
      .config = config ? &*config : nullptr,
      .properties = properties,
      .find_model = [&](const std::string& path) { return model_beside(folder, path); }};
  if (kind == nullptr) {
    request.kind = &chosen_kind(properties, request.config);
    for (const auto& [name, value] : properties.values()) {
      const Key* key = request.kind->key(name);
      if (name == "config" || (key != nullptr && !key->is_ignored())) continue;
      throw Error("E206",
                  fmt::format("'{}' can have no effect on a {} stage", name, request.kind->name),
                  "Leave it out.");
    }
  }
  return load_stage(request, warnings);
}

template <Kernel kKernel>
Parts load_kernel(const Properties& properties, Diagnostics& warnings) {
  return load_element(&stage_kind(kKernel), properties, warnings);
}

Parts load_cvu(const Properties& properties, Diagnostics& warnings) {
  return load_element(nullptr, properties, warnings);
}

/// A property for each key that has an effect. Where kernels share a name, a list serves all.
void add_keys(const StageKind& kind, std::vector<PropertySpec>& properties) {
  for (const Key& key : kind.keys) {
    if (key.is_ignored() || key.name().find_first_of(".[") != std::string::npos) continue;
    const auto same = std::ranges::find(properties, key.name(), &PropertySpec::name);
    if (same == properties.end()) {
      properties.push_back(key.as_property());
    } else if (key.is_list) {
      *same = key.as_property();
    }
  }
}

ModuleSchema element(const std::string& name, std::string help, Loader load,
                     const std::vector<PropertySpec>& own = {}) {
  using enum FrameKind;
  ModuleSchema schema{
      .name = name,
      .help = std::move(help),
      .tags = {"function:convert", "backend:auto", "media:tensor", "format:raw"},
      .pins = {.inputs = {{.name = "input", .kinds = {Tensor, Encoded}}},
               .outputs = {{.name = "output", .kinds = {Tensor}}}},
      .properties = {{.name = "config",
                      .key_class = KeyClass::Derived,
                      .help = "The stage's JSON file. Without one, properties give its keys."}}};
  if (name == kCvu) schema.pins.inputs[0].kinds = {Image, Tensor, Encoded};
  schema.properties.insert(schema.properties.end(), own.begin(), own.end());
  for (const StageKind& kind : stage_kinds()) {
    if (std::ranges::count(kind.elements, name) == 0) continue;
    add_keys(kind, schema.properties);
    if (kind.kernel == Kernel::BoxDecode) schema.pins.outputs[0].kinds = {Records, Tensor};
  }
  expand_with(schema, load);
  return schema;
}

const Registration kElements([](Registry& registry) {
  using enum Kernel;
  registry.add(element(kCvu, "Runs a SiMa preproc, quanttess or detessdequant config.", load_cvu));
  registry.add(element("simaaiprocessmla",
                       "Runs an ONNX file as SiMa's accelerator would: tiled and quantised.",
                       load_kernel<Mla>, {model_property()}));
  registry.add(element("simaaiboxdecode", "Decodes detections by a SiMa boxdecode config.",
                       load_kernel<BoxDecode>, decoder_properties()));
  registry.add(element("detessdequant", "Turns tiled integers into floats by a SiMa config.",
                       load_kernel<DetessDequant>));
  registry.add(element("detessellate", "Turns tiled tensors into dense ones by a SiMa config.",
                       load_kernel<Detessellate>));
  registry.add(
      element("quantize", "Turns floats into integers by a SiMa config.", load_kernel<Quantize>));
  registry.add(element("slicedequant", "Keeps the first channels, as floats, by a SiMa config.",
                       load_kernel<SliceDequant>));
});

}  // namespace
}  // namespace framelane::sima
