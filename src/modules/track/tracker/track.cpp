#include "framelane/detections.h"
#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/track/tracker/properties.h"
#include "modules/track/tracker/steps.h"

namespace framelane::track {
namespace {

const Registration kTrack([](Registry& registry) {
  registry.add(
      {.name = "Track",
       .category = Category::Analytics,
       .help = "Follows detected boxes or poses from frame to frame, and gives each an id.",
       .tags = {"function:track", "backend:auto"},
       .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Records}}},
                .outputs = {{.name = "output",
                             .kinds = {FrameKind::Records},
                             .attachments = {std::string(kTrailsAttachment)}}}},
       .properties = track_properties(),
       .cost = {.cpu = 10, .cuda = 10},
       .probe = [](const Properties&) { return facts_with({.remembers_frames = true}); },
       .derive = derive_values,
       .create = [](const StepSetup& setup) { return make_stages(make_cpu_step(setup)); },
       .has_cuda = true,
       .shares_graph = [](const Properties&) { return true; }});
});

}  // namespace
}  // namespace framelane::track
