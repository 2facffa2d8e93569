#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/scan/cpu/cpu_ops.h"
#include "modules/scan/sheet/clean_stages.h"
#include "modules/scan/sheet/results.h"
#include "modules/scan/sheet/settings.h"

namespace framelane::scan {
namespace {

Pins pins() {
  constexpr PixelFormatSet kFormats{PixelFormat::Gray, PixelFormat::Rgb};
  return {.inputs = {{.name = "input", .kinds = {FrameKind::Image}, .formats = kFormats}},
          .outputs = {
              {.name = "output", .kinds = {FrameKind::Image}, .formats = kFormats},
              {.name = "findings",
               .kinds = {FrameKind::Records},
               .memory = PinMemory::Host,
               .required = false},
              {.name = "snapshots",
               .kinds = {FrameKind::Image},
               .formats = kFormats,
               .required = false},
          }};
}

Facts probe(const Properties& properties) {
  const Settings settings = read_settings(properties);
  SelectionFacts selection{.remembers_frames = settings.input_pages == 2};
  if (settings.output_pages == 2) selection.split = split_identity;
  return facts_with(std::move(selection));
}

const Registration kScanClean([](Registry& registry) {
  registry.add(
      {.name = "ScanClean",
       .help =
           "Cleans scanned sheets as unpaper 7.0.0 does: erases black edges, specks and stains, "
           "then straightens and centres the print. Sizes are in pixels; where a property "
           "takes a pair or four sides, one number stands for all.",
       .tags = {"function:clean", "function:deskew", "backend:auto", "media:image"},
       .pins = pins(),
       .properties = clean_properties(),
       .cost = {.cpu = 5000, .cuda = 50, .cuda_start = 1'000'000},
       .configure = [](const Properties& properties, Pins&) { read_settings(properties); },
       .probe = probe,
       .create = [](const StepSetup& setup) { return make_clean_stages(setup, make_cpu_ops); },
       .has_cuda = true});
});

}  // namespace
}  // namespace framelane::scan
