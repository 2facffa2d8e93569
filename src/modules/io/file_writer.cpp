#include "framelane/module.h"
#include "modules/io/finished_outputs.h"
#include "modules/io/write_steps.h"
#include "modules/io/writer_properties.h"

namespace framelane::io {
namespace {

void configure(const Properties& properties, Pins& pins) {
  const OutputTarget target(properties);
  Pin& input = pins.inputs[0];
  input.kinds = target.format().kinds;
  input.codec = target.format().codec;
  set_encoder_properties(properties, input);
}

Facts probe(const Properties& properties) {
  return writer_facts(properties, OutputTarget(properties));
}

Stages create(const StepSetup& setup) {
  return make_write_stages(OutputTarget(setup.properties), setup);
}

std::vector<PropertySpec> properties() {
  return writer_properties(
      "A file name with {name}, {dir}, {ext}, {index} or {index:04} in it, a folder, or - for "
      "standard output. The extension picks the format.",
      output_formats());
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
       .probe = probe,
       .create = create});
});

}  // namespace
}  // namespace framelane::io
