#include "modules/overlay/modules.h"

#include <utility>

#include "framelane/tensor.h"
#include "modules/overlay/pictures.h"

namespace framelane::overlay {

std::vector<Module> all_modules() {
  std::vector<Module> all;
  for (const auto list :
       {text_modules, shape_modules, image_modules, histogram_modules, plot_modules}) {
    for (Module& module : list()) all.push_back(std::move(module));
  }
  return all;
}

ModuleSchema picture_schema(std::string name, std::string help, std::vector<std::string> tags) {
  ModuleSchema schema;
  schema.name = std::move(name);
  schema.help = std::move(help);
  schema.tags = std::move(tags);
  schema.tags.insert(schema.tags.end(), {"media:image", "format:raw"});
  Pin input{.name = "input", .kinds = {FrameKind::Image}};
  for (const PixelFormat format : all_pixel_formats().values()) {
    if (info(format).model != ColorModel::Bayer) input.formats.insert(format);
  }
  schema.pins.inputs.push_back(std::move(input));
  schema.pins.outputs.push_back({.name = "output", .kinds = {FrameKind::Image}});
  schema.cost = {.cpu = 400, .cuda = 10};
  return schema;
}

void take_records(ModuleSchema& schema, std::string pin) {
  std::vector<Pin>& inputs = schema.pins.inputs;
  inputs[0].kinds.insert(FrameKind::Records);
  Pin second = inputs[0];
  second.name = std::move(pin);
  second.required = false;
  inputs[0].attachments = {std::string(kPictureAttachment), std::string(kSecondInput)};
  inputs.push_back(std::move(second));
}

PropertySpec text_property(std::string name, std::string usual, std::string help) {
  return {.name = std::move(name), .default_value = std::move(usual), .help = std::move(help)};
}

PropertySpec fraction_property(std::string name, double usual, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Float,
          .default_value = usual,
          .min = 0,
          .max = 1,
          .help = std::move(help)};
}

}  // namespace framelane::overlay
