// ApraPipes' two face modules, as chains of the engine's own.

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <set>

#include "core/text.h"
#include "framelane/derivation.h"
#include "framelane/module.h"
#include "modules/vision/faces/crop_step.h"

namespace framelane::faces {
namespace {

namespace fs = std::filesystem;

/// Where ApraPipes keeps its models.
constexpr const char* kAssets = "data/assets";

bool is_onnx(const std::string& path) { return lower_case(path).ends_with(".onnx"); }

/// The first ONNX file among the assets with `word` in its name.
std::string find_asset(std::string_view word, std::string_view property, std::string_view model) {
  std::set<std::string> found;
  std::error_code error;
  for (fs::directory_iterator entry(kAssets, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = lower_case(entry->path().filename().string());
    if (is_onnx(name) && name.find(word) != std::string::npos) found.insert(entry->path().string());
  }
  if (!found.empty()) return *found.begin();
  throw Error("E575", fmt::format("a {} model in ONNX is needed, and none is given", model),
              fmt::format("Set {}=FILE.onnx, or put a file with '{}' in its name in {}.", property,
                          word, kAssets));
}

/// ApraPipes' files name models of other kinds in `key`, which are passed over.
bool names_onnx(const Properties& properties, std::string_view key) {
  return properties.has(key) && is_onnx(properties.text(key));
}

std::string detector_model(const Properties& properties) {
  if (properties.has("model")) return properties.text("model");
  if (names_onnx(properties, "faceDetectionWeights"))
    return properties.text("faceDetectionWeights");
  return find_asset("yunet", "model", "YuNet");
}

CompositePart part(std::string name, std::string type, const std::map<std::string, Value>& values) {
  CompositePart made{std::move(name), std::move(type)};
  for (const auto& [key, value] : values) made.properties.set(key, value);
  return made;
}

CompositePart detector(const Properties& properties) {
  return part("faces", "Detect",
              {{"model", detector_model(properties)},
               {"family", "yunet"},
               {"scaleFactor", properties.number("scaleFactor")},
               {"threshold", properties.number("confidenceThreshold")}});
}

/// Takes the crops at their own size, also where `network` leaves that open.
CompositePart preparation_for(const CompositePart& network, double gain) {
  CompositePart preparation =
      part("preprocess", "Preprocess",
           {{"fit", "stretch"}, {"attach_picture", false}, {"scaleFactor", gain}});
  const ModuleSchema* infer = Registry::shared().find(network.type);
  if (infer == nullptr) return preparation;
  const Facts facts = infer->probe(infer->complete(network.properties));
  const TensorSpec& input = facts.takes->tensors.at(0);
  if (input.shape.size() != 4) return preparation;
  const size_t rows = input.layout == TensorLayout::ChannelsLast ? 1 : 2;
  if (input.shape[rows] < 0) preparation.fallbacks.set("height", kFaceMeshSide);
  if (input.shape[rows + 1] < 0) preparation.fallbacks.set("width", kFaceMeshSide);
  preparation.fallback_source = "the crop";
  return preparation;
}

std::vector<CompositePart> expand_landmarks(const Properties& properties, const Facts& /*facts*/) {
  CompositePart faces = detector(properties);
  const std::string model = names_onnx(properties, "landmarksModel")
                                ? properties.text("landmarksModel")
                                : find_asset("mesh", "landmarksModel", "Face Mesh");
  const CompositePart network = part("infer", "Infer", {{"model", model}});
  return {std::move(faces), part("crop", "FaceCrop", {}),
          preparation_for(network, properties.number("scaleFactor")), network,
          part("gather", "FaceLandmarks", {})};
}

void warn_of_other_models(Derivation& derivation) {
  const Properties& properties = derivation.properties();
  for (const char* key : {"faceDetectionWeights", "haarCascadeModel", "landmarksModel"}) {
    if (!properties.has(key) || names_onnx(properties, key)) continue;
    derivation.issues.push_back(
        {.severity = Severity::Warning,
         .code = "W575",
         .message = fmt::format("{} is passed over, because '{}' is not an ONNX file", key,
                                properties.text(key)),
         .fix = "Remove it. `framelane plan` shows the models that are used."});
  }
}

PropertySpec path_property(std::string name, std::string help) {
  return {.name = std::move(name), .key_class = KeyClass::Derived, .help = std::move(help)};
}

ModuleSchema face_schema(std::string name, std::string output, std::string help) {
  ModuleSchema schema;
  schema.name = std::move(name);
  schema.category = Category::Analytics;
  schema.help = std::move(help);
  schema.tags = {"function:detect", "function:face", "backend:cpu",
                 "backend:opencv",  "media:image",   "format:raw"};
  schema.pins.inputs.push_back(
      {.name = "input", .kinds = {FrameKind::Image}, .memory = PinMemory::Host});
  schema.pins.outputs.push_back(
      {.name = std::move(output), .kinds = {FrameKind::Records}, .memory = PinMemory::Host});
  schema.pinned = DeviceKind::Cpu;
  // A live change goes to the parts that have a property of its name.
  schema.properties = {
      path_property("model", "YuNet's ONNX file. Left out, data/assets/*yunet*.onnx."),
      {.name = "scaleFactor",
       .type = PropertyType::Float,
       .key_class = KeyClass::Runtime,
       .default_value = 1.0,
       .min = 0,
       .help = "Multiplies the pixels' levels, from 0 to 255, before a network sees them."},
      {.name = "confidenceThreshold",
       .type = PropertyType::Float,
       .key_class = KeyClass::Runtime,
       .default_value = 0.5,
       .min = 0,
       .max = 1,
       .help = "The least score of a face."}};
  return schema;
}

ModuleSchema detector_schema() {
  ModuleSchema schema = face_schema("FaceDetectorXform", "output",
                                    "Finds faces, with their eyes, nose and mouth, using YuNet.");
  schema.expand = [](const Properties& properties, const Facts& /*facts*/) {
    return std::vector{detector(properties)};
  };
  return schema;
}

ModuleSchema landmark_schema() {
  constexpr const char* kUnused =
      "Accepted from ApraPipes files. It has no effect: YuNet finds the faces.";
  ModuleSchema schema = face_schema("FacialLandmarkCV", "landmarks",
                                    "Finds faces with YuNet, and their landmarks with Face Mesh.");
  schema.tags.emplace_back("function:landmarks");
  schema.properties.insert(
      schema.properties.end(),
      {path_property(
           "landmarksModel",
           "Face Mesh's ONNX file. Left out, or not named .onnx, data/assets/*mesh*.onnx."),
       path_property("faceDetectionWeights", "Stands for model, if it is named .onnx."),
       path_property("faceDetectionConfig", kUnused),
       path_property("haarCascadeModel", kUnused),
       {.name = "modelType",
        .type = PropertyType::Choice,
        .default_value = "SSD",
        .choices = {"SSD", "HAAR_CASCADE"},
        .help = kUnused}});
  schema.derive = warn_of_other_models;
  schema.expand = expand_landmarks;
  return schema;
}

const Registration kFaces([](Registry& registry) {
  registry.add(detector_schema());
  registry.add(landmark_schema());
});

}  // namespace
}  // namespace framelane::faces
