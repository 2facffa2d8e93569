#include <fmt/core.h>

#include "framelane/document_page.h"
#include "framelane/image_metadata.h"
#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/scan/cpu/cpu_ops.h"
#include "modules/scan/restore/restorer.h"
#include "modules/scan/sheet/results.h"

namespace framelane::scan {
namespace {

enum OutputPin { kOutputPin, kFindingsPin, kOriginalsPin };

/// Shares the pixels of `image`.
Payload part_of(Payload image, Rect area) {
  image.planes[0].data = raster_of(image).at(area.left, area.top);
  auto& format = std::get<ImageFormat>(image.format);
  format.width = area.width();
  format.height = area.height();
  return image;
}

Diagnostic lost_ink(const FrameInfo& page, const PageFindings& findings) {
  std::string name = describe(page);
  if (findings.pages > 1) name += fmt::format(", page {}", findings.page);
  if (findings.half > 0) name += findings.half == 1 ? ", left half" : ", right half";
  return {.severity = Severity::Warning,
          .code = "W780",
          .location = {.path = name},
          .message = fmt::format("the page lost {:.0f}% of its ink", 100 * findings.ink_lost),
          .fix = "Compare it with the original; flattening and binarising can bleach pictures."};
}

class PageCleanStep final : public Step {
 public:
  explicit PageCleanStep(const Properties& properties) : options_(properties) {}

  void process(Frame frame, StepContext& context) override {
    const auto* attached = frame->find<ImageMetadata>();
    const ImageMetadata metadata = attached != nullptr ? *attached : ImageMetadata{};
    const Raster scan = raster_of(frame->payload);
    const Resolution resolution =
        options_.dpi > 0
            ? Resolution{options_.dpi}
            : believable_resolution(std::min(metadata.dpi_x, metadata.dpi_y), scan.size());
    const bool is_bilevel = metadata.stored_as == StoredAs::Bilevel && is_black_and_white(scan);

    const std::unique_ptr<PixelOps> ops = make_cpu_ops();
    ops->attach(context);
    for (RestoredPage& page : Restorer(*ops, options_, resolution, is_bilevel).restore(scan)) {
      page.image = ops->sendable(page.image);
      send(*frame, page, output_metadata(metadata), context);
    }
  }

 private:
  /// A step before this one may have filtered a picture that was stored with one bit.
  static bool is_black_and_white(const Raster& scan) {
    if (scan.channels != 1) return false;
    Byte between = 0;
    for (int y = 0; y < scan.height && between == 0; ++y) {
      const Byte* row = scan.at(0, y);
      for (int x = 0; x < scan.width; ++x) between |= static_cast<Byte>(row[x] + 1) & 0xFE;
    }
    return between == 0;
  }

  std::shared_ptr<const ImageMetadata> output_metadata(ImageMetadata metadata) const {
    if (options_.dpi > 0) metadata.dpi_x = metadata.dpi_y = options_.dpi;
    if (options_.binarize) {
      metadata.stored_as = StoredAs::Bilevel;
      metadata.icc.clear();
    }
    return std::make_shared<const ImageMetadata>(std::move(metadata));
  }

  void send(FrameData frame, RestoredPage& page, std::shared_ptr<const ImageMetadata> metadata,
            StepContext& context) const {
    if (options_.split) frame.info = split_identity(frame.info, page.findings.half);
    frame.payload = part_of(frame.payload, page.source);
    context.emit_on(kOriginalsPin, make_frame(frame));

    if (const auto* place = frame.find<DocumentPage>()) {
      page.findings.page = static_cast<int32_t>(place->number);
      page.findings.pages = static_cast<int32_t>(place->count);
    }
    if (page.findings.flagged != 0) {
      context.count_named("flagged", 1);
      context.report(lost_ink(frame.info, page.findings));
    }
    context.emit_on(kFindingsPin, make_frame({.info = frame.info,
                                              .payload = as_records(page.findings, context)}));

    frame.payload = std::move(page.image);
    frame.attach(std::move(metadata));
    context.emit_on(kOutputPin, make_frame(std::move(frame)));
  }

  RestoreOptions options_;
};

Facts probe(const Properties& properties) {
  return properties.flag("split") ? facts_with({.split = split_identity}) : Facts{};
}

Pins pins() {
  const Pin image{.kinds = {FrameKind::Image}, .formats = {PixelFormat::Gray, PixelFormat::Rgb}};
  const auto named = [](Pin pin, const char* name, bool required) {
    pin.name = name;
    pin.required = required;
    return pin;
  };
  return {.inputs = {named(image, "input", true)},
          .outputs = {named(image, "output", true),
                      named({.kinds = {FrameKind::Records}}, "findings", false),
                      named(image, "originals", false)}};
}

const Registration kPageClean([](Registry& registry) {
  registry.add(
      {.name = "PageClean",
       .help = "Cleans scanned pages without harming them: removes black edges and specks, and "
               "levels the text. On request it flattens, binarises, crops and splits them.",
       .tags = {"function:clean", "backend:cpu", "media:image"},
       .pins = pins(),
       .properties = restore_properties(),
       .cost = {.cpu = 6000},
       .probe = probe,
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<PageCleanStep>(setup.properties));
       }});
});

}  // namespace
}  // namespace framelane::scan
