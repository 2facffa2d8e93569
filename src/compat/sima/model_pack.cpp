#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <memory>
#include <utility>

#include "compat/sima/pack_files.h"
#include "compat/sima/pack_sequence.h"
#include "compat/sima/stage.h"
#include "framelane/module.h"
#include "modules/io/paths.h"

namespace framelane::sima {
namespace {

using Parts = std::vector<CompositePart>;

constexpr const char* kSequenceName = "pipeline_sequence.json";

class Pack {
 public:
  explicit Pack(std::string path) : path_(std::move(path)), files_(read_pack(path_)) {
    for (const auto& [name, text] : files_.json) document(name);
    if (files_.json.contains(kSequenceName)) return;
    const auto is_later = [](const auto& file) { return file.first.ends_with("_mpk.json"); };
    if (std::ranges::any_of(files_.json, is_later)) {
      throw pack_error(
          Refusal::UnsupportedVersion,
          fmt::format("the pack has no {}, and planning from *_mpk.json is not supported",
                      kSequenceName),
          "Add a sequence file and stage configs, or run the ONNX file with Detect.");
    }
  }

  std::unique_ptr<JsonDocument> document(const std::string& name) const {
    const auto found = files_.json.find(name);
    if (found == files_.json.end()) {
      throw pack_error(Refusal::SchemaError, "the pack has no member " + quote(name));
    }
    try {
      return std::make_unique<JsonDocument>(found->second, fmt::format("{}({})", path_, name));
    } catch (const Error& error) {
      const Diagnostic& cause = error.diagnostic();
      // JSON that is not an object is sound enough for a member that nothing reads.
      if (cause.code == "E014") return nullptr;
      const Refusal refusal = cause.code == "E011" ? Refusal::SizeLimit : Refusal::SchemaError;
      Diagnostic diagnostic = pack_error(refusal, cause.message, cause.fix).diagnostic();
      diagnostic.location = cause.location;
      throw Error(std::move(diagnostic));
    }
  }

  std::unique_ptr<JsonDocument> object(const std::string& name) const {
    if (auto found = document(name)) return found;
    throw pack_error(Refusal::SchemaError, fmt::format("{} holds no JSON object", quote(name)));
  }

  /// The member with the binary's stem, or else the only one.
  std::string model_for(const std::string& model_path) const {
    const auto named = files_.models.find(
        std::filesystem::path(name_in_pack(model_path)).replace_extension(".onnx"));
    if (named != files_.models.end()) return named->second;
    return files_.models.size() == 1 ? files_.models.begin()->second : "";
  }

 private:
  std::string path_;
  PackFiles files_;
};

std::vector<PropertySpec> boxdecode_properties() {
  std::vector<PropertySpec> properties = decoder_properties();
  for (const Key& key : stage_kind(Kernel::BoxDecode).keys) {
    if (key.spec.key_class == KeyClass::Runtime || key.name() == "decode_type") {
      properties.push_back(key.as_property());
    }
  }
  return properties;
}

/// Takes the properties that are meant for a stage of this kind out of `unused`.
Properties take_properties(Kernel kernel, const Properties& given, Properties& unused) {
  Properties taken;
  if (kernel != Kernel::Mla && kernel != Kernel::BoxDecode) return taken;
  for (const PropertySpec& spec :
       kernel == Kernel::Mla ? std::vector{model_property()} : boxdecode_properties()) {
    if (given.has(spec.name)) taken.set(spec.name, given.values().at(spec.name));
    unused.set(spec.name, {});
  }
  return taken;
}

/// A dot in an id would start a pin's name.
std::string part_name(std::string stage, const std::string& part) {
  std::ranges::replace_if(
      stage, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return stage + "_" + part;
}

Parts load(const Properties& properties, Diagnostics& warnings) {
  const Pack pack(io::resolve_user_path(properties.text("path")));
  const std::string last = properties.has("last") ? properties.text("last") : "";
  Properties unused = properties;
  for (const char* name : {"path", "last"}) unused.set(name, {});
  Parts parts;
  for (const PackStage& stage : read_sequence(*pack.object(kSequenceName), last)) {
    const auto config = pack.object(stage.config_name);
    const StageRequest request{
        .kind = stage.kind,
        .config = config.get(),
        .properties = take_properties(stage.kind->kernel, properties, unused),
        .find_model = [&](const std::string& path) { return pack.model_for(path); }};
    for (CompositePart& part : load_stage(request, warnings)) {
      part.name = part_name(stage.name, part.name);
      parts.push_back(std::move(part));
    }
  }
  if (unused.values().empty()) return parts;
  throw Error("E206",
              fmt::format("'{}' can have no effect, because the pack runs no stage that takes it",
                          unused.values().begin()->first),
              "Leave it out, or choose another stage with `last`.");
}

const Registration kModelPack([](Registry& registry) {
  using enum FrameKind;
  ModuleSchema schema{
      .name = "ModelPack",
      .category = Category::Analytics,
      .help =
          "Runs the stages of a SiMa model pack, with an ONNX file for the accelerator's binary.",
      .tags = {"function:infer", "backend:auto", "media:image", "format:raw"},
      .pins = {.inputs = {{.name = "input", .kinds = {Image, Tensor, Encoded}}},
               .outputs = {{.name = "output", .kinds = {Records, Tensor}}}},
      .properties = {{.name = "path",
                      .key_class = KeyClass::Required,
                      .help = "The pack: a folder, or a tar or tar.gz file."},
                     model_property(),
                     {.name = "last",
                      .key_class = KeyClass::Derived,
                      .help = "The stage whose output is wanted. Unset, it is the pack's last."}}};
  for (PropertySpec& spec : boxdecode_properties()) schema.properties.push_back(std::move(spec));
  expand_with(schema, load);
  registry.add(std::move(schema));
});

}  // namespace
}  // namespace framelane::sima
