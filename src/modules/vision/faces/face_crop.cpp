#include "framelane/derivation.h"
#include "framelane/module.h"
#include "modules/vision/faces/crop_step.h"

namespace framelane::faces {
namespace {

void derive(Derivation& derivation) {
  if (!derivation.wanted.empty() && derivation.wanted[0].shape.size() == 4) {
    const TensorSpec& input = derivation.wanted[0];
    const size_t rows = input.layout == TensorLayout::ChannelsLast ? 1 : 2;
    if (input.shape[rows] > 0) derivation.infer("height", input.shape[rows], "the model");
    if (input.shape[rows + 1] > 0) derivation.infer("width", input.shape[rows + 1], "the model");
  }
  derivation.suggest("width", kFaceMeshSide, "default");
  derivation.suggest("height", kFaceMeshSide, "default");
}

PropertySpec side_property(std::string name) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .key_class = KeyClass::Derived,
          .min = 1,
          .max = 4096,
          .help = "Of a crop: that of the network that follows, or else 192."};
}

ModuleSchema face_crop_schema() {
  ModuleSchema schema;
  schema.name = "FaceCrop";
  schema.help = "A part of FacialLandmarkCV: sends a picture of each face, with its eyes level.";
  schema.tags = {"function:crop", "function:face", "backend:auto", "media:image", "format:raw"};
  schema.pins.inputs.push_back({.name = "input",
                                .kinds = {FrameKind::Records},
                                .memory = PinMemory::Host,
                                .attachments = {std::string(kPictureAttachment)}});
  schema.pins.outputs.push_back({.name = "output", .kinds = {FrameKind::Image}});
  schema.properties = {side_property("width"),
                       side_property("height"),
                       {.name = "margin",
                        .type = PropertyType::Float,
                        .default_value = 1.5,
                        .min = 0.5,
                        .max = 10,
                        .help = "The crop's side over the longer side of the face's box."}};
  schema.cost = {.cpu = 150, .cuda = 10};
  schema.has_cuda = true;
  schema.derive = derive;
  schema.create = make_crop_stages;
  return schema;
}

const Registration kFaceCrop([](Registry& registry) { registry.add(face_crop_schema()); });

}  // namespace
}  // namespace framelane::faces
