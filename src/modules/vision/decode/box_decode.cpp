#include "framelane/module.h"
#include "modules/vision/decode/decoder.h"
#include "modules/vision/decode/kernel/passes.h"
#include "modules/vision/decode/values.h"

namespace framelane::vision::decode {
namespace {

class CpuStep final : public Step {
 public:
  explicit CpuStep(const StepSetup& setup) : decoder_(setup) {}

  void process(Frame frame, StepContext& context) override {
    Prepared prepared = decoder_.prepare(frame, MemoryType::Host, context);
    const Settings& settings = decoder_.settings();
    const Block block;
    find_candidates(block, {}, settings, prepared.job);
    if (settings.heads.box_coding == BoxCoding::Peaks) {
      locate_people(block, {}, settings, prepared.job);
    }
    select_detections(block, settings, prepared.job);
    context.emit(std::move(prepared.result));
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    decoder_.reconfigure(properties);
  }

 private:
  Decoder decoder_;
};

const Registration kBoxDecode([](Registry& registry) {
  registry.add(
      {.name = "BoxDecode",
       .category = Category::Analytics,
       .help =
           "Turns a detector's output tensors into boxes and keypoints in the picture's pixels, "
           "and suppresses duplicates.",
       .tags = {"function:detect", "backend:auto", "media:tensor"},
       .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Tensor}}},
                .outputs = {{.name = "output", .kinds = {FrameKind::Records, FrameKind::Tensor}}}},
       .properties = box_decode_properties(),
       .cost = {.cpu = 1000, .cuda = 20},
       .configure = choose_output_kind,
       .derive = derive_values,
       .create =
           [](const StepSetup& setup) { return make_stages(std::make_unique<CpuStep>(setup)); },
       .has_cuda = true,
       .shares_graph = [](const Properties&) { return true; }});
});

}  // namespace
}  // namespace framelane::vision::decode
