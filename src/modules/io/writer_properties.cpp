#include "modules/io/writer_properties.h"

#include "framelane/input_selection.h"

namespace framelane::io {

PropertySpec format_property(std::span<const OutputFormat> formats) {
  PropertySpec spec{.name = "format",
                    .type = PropertyType::Choice,
                    .key_class = KeyClass::Derived,
                    .help = "What to write, whatever the extension says."};
  for (const OutputFormat& format : formats) {
    spec.choices.emplace_back(format.name);
    if (!format.extension.empty() && format.extension != format.name) {
      spec.choice_aliases.emplace(format.extension, format.name);
    }
  }
  return spec;
}

std::vector<PropertySpec> overwrite_properties() {
  return {
      {.name = "exists",
       .type = PropertyType::Choice,
       .default_value = std::string("replace"),
       .choices = {"replace", "skip", "fail"},
       .help = "What to do about a file that is already there."},
      {.name = "overwrite_inputs",
       .type = PropertyType::Bool,
       .default_value = false,
       .help = "Allow replacing files that this pipeline reads."},
  };
}

std::vector<PropertySpec> writer_properties(std::string path_help,
                                            std::span<const OutputFormat> formats) {
  std::vector<PropertySpec> specs = {
      {.name = "path", .key_class = KeyClass::Required, .help = std::move(path_help)},
      format_property(formats),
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
       .help = "Write without loss where the format offers the choice."},
      {.name = "metadata",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Derived,
       .choices = {"keep", "strip"},
       .help = "What becomes of EXIF, the colour profile and the resolution. Unset keeps them."},
  };
  const std::vector<PropertySpec> overwriting = overwrite_properties();
  specs.insert(specs.begin() + 2, overwriting.begin(), overwriting.end());
  return specs;
}

void set_encoder_properties(const Properties& properties, Pin& input) {
  for (const char* name : {"quality", "subsampling", "lossless", "metadata"}) {
    if (properties.has(name)) input.codec_properties.set(name, properties.values().at(name));
  }
}

OverwritePolicy overwrite_policy(const StepSetup& setup) {
  OverwritePolicy policy;
  const std::string& exists = setup.properties.text("exists");
  if (exists != "replace") policy.exists = exists == "skip" ? IfExists::Skip : IfExists::Fail;
  if (!setup.properties.flag("overwrite_inputs")) policy.is_protected = setup.is_input_file;
  if (setup.selection) policy.stamp_for = setup.selection->stamps();
  return policy;
}

}  // namespace framelane::io
