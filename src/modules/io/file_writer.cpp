#include "framelane/module.h"
#include "modules/io/write_steps.h"

namespace framelane::io {
namespace {

void configure(const Properties& properties, Pins& pins) {
  const OutputTarget target(properties);
  Pin& input = pins.inputs[0];
  input.kinds = target.format().kinds;
  input.codec = target.format().codec;
  for (const char* name : {"quality", "subsampling", "lossless", "metadata"}) {
    if (properties.has(name)) input.codec_properties.set(name, properties.values().at(name));
  }
}

Stages create(const StepSetup& setup) {
  OverwritePolicy policy;
  const std::string& exists = setup.properties.text("exists");
  if (exists != "replace") policy.exists = exists == "skip" ? IfExists::Skip : IfExists::Fail;
  if (!setup.properties.flag("overwrite_inputs")) policy.is_protected = setup.is_input_file;
  return make_write_stages(OutputTarget(setup.properties), policy);
}

PropertySpec format_property() {
  PropertySpec spec{.name = "format",
                    .type = PropertyType::Choice,
                    .key_class = KeyClass::Derived,
                    .help = "What to write, whatever the extension says."};
  for (const OutputFormat& format : output_formats()) {
    spec.choices.emplace_back(format.name);
    if (!format.extension.empty() && format.extension != format.name) {
      spec.choice_aliases.emplace(format.extension, format.name);
    }
  }
  return spec;
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A file name with {name}, {dir}, {ext}, {index} or {index:04} in it, a folder, or - "
               "for standard output. The extension picks the format."},
      format_property(),
      {.name = "exists",
       .type = PropertyType::Choice,
       .default_value = std::string("replace"),
       .choices = {"replace", "skip", "fail"},
       .help = "What to do about a file that is already there."},
      {.name = "overwrite_inputs",
       .type = PropertyType::Bool,
       .default_value = false,
       .help = "Allow replacing files that this pipeline reads."},
      {.name = "quality",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .max = 100,
       .help = "For JPEG and WebP. Unset leaves it to the encoder."},
      {.name = "subsampling",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Derived,
       .choices = {"420", "422", "444"},
       .help = "JPEG's chroma subsampling. Unset leaves it to the encoder."},
      {.name = "lossless",
       .type = PropertyType::Bool,
       .key_class = KeyClass::Derived,
       .help = "Write WebP without loss."},
      {.name = "metadata",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Derived,
       .choices = {"keep", "strip"},
       .help = "What becomes of EXIF, the colour profile and the resolution. Unset keeps them."},
  };
}

const Registration kFileWriter([](Registry& registry) {
  registry.add(
      {.name = "FileWriter",
       .category = Category::Sink,
       .help = "Writes frames to files, which appear whole or not at all.",
       .tags = {"function:write", "backend:cpu", "media:image", "format:encoded", "format:raw"},
       .pins = {.inputs = {{.name = "input",
                            .kinds = {FrameKind::Encoded, FrameKind::Image, FrameKind::Tensor,
                                      FrameKind::Audio, FrameKind::Records},
                            .memory = PinMemory::Host}}},
       .properties = properties(),
       .configure = configure,
       .create = create});
});

}  // namespace
}  // namespace framelane::io
