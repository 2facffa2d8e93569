#include <algorithm>

#include "framelane/module.h"
#include "modules/document/document.h"
#include "modules/document/gather_step.h"
#include "modules/io/finished_outputs.h"
#include "modules/io/writer_properties.h"

namespace framelane::document {
namespace {

/// A TIFF file cannot hold a PDF page as it is, so the opaque ones are rendered, many at once.
class RenderOpaqueStep final : public Step {
 public:
  explicit RenderOpaqueStep(DocumentTarget target) : target_(std::move(target)) {}

  StepTraits traits() const override { return {.takes_opaque = true}; }

  void process(Frame frame, StepContext& context) override {
    const auto* origin = frame->find<PageOrigin>();
    if (frame->info.opaque && origin != nullptr && target_.kind_for(*frame) == DocumentKind::Tiff) {
      const uint32_t number = frame->find<DocumentPage>()->number;
      frame = with_payload(frame, origin->document->page_as_tiff(number, context));
    }
    context.emit(std::move(frame));
  }

 private:
  DocumentTarget target_;
};

void configure(const Properties& properties, Pins& pins) {
  io::set_encoder_properties(properties, pins.inputs[0]);
  DocumentTarget(properties).configure(pins.inputs[0]);
}

Facts probe(const Properties& properties) {
  const DocumentTarget target(properties);
  const io::FramePaths path_of = [target](const FrameData& frame, const InputFile& input,
                                          io::Guess guess) {
    return target.guess_path(frame, input.frames.front().info, guess);
  };
  const auto outputs = [target, path_of](const InputFile& input) {
    OutputNames names{.are_shared = target.is_one_file()};
    if (!target.is_stream()) io::name_frames(input, path_of, names);
    names.paths.erase(std::unique(names.paths.begin(), names.paths.end()), names.paths.end());
    return names;
  };
  return io::writer_facts(properties, {.outputs = outputs}, [path_of](const InputFile& input) {
    return input.kind != InputFile::Kind::Stream && io::has_all_frames(input, path_of);
  });
}

Stages create(const StepSetup& setup) {
  const DocumentTarget target(setup.properties);
  return make_stages(std::make_unique<RenderOpaqueStep>(target),
                     make_gather_step(target, io::overwrite_policy(setup)));
}

std::vector<PropertySpec> properties() {
  std::vector<io::OutputFormat> formats{kPdfFormat};
  for (const io::OutputFormat& format : io::output_formats()) {
    if (!format.codec.empty()) formats.push_back(format);
  }
  return io::writer_properties(
      "A file name with {name}, {dir}, {ext} or {index} in it, a folder, or - for standard "
      "output. .pdf and .tif gather a document's pages; {ext} follows the input.",
      formats);
}

const Registration kDocumentWriter([](Registry& registry) {
  registry.add(
      {.name = "DocumentWriter",
       .category = Category::Sink,
       .help = "Writes pages as PDF or multi-page TIFF. A PDF keeps its bookmarks and metadata.",
       .tags = {"function:write", "backend:cpu", "media:image", "format:encoded", "format:pdf",
                "format:tiff"},
       .pins = {.inputs =
                    {{.name = "input", .kinds = {FrameKind::Encoded}, .memory = PinMemory::Host}}},
       .properties = properties(),
       .configure = configure,
       .probe = probe,
       .create = create});
});

}  // namespace
}  // namespace framelane::document
