#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/flow/pins.h"

namespace framelane::flow {
namespace {

class SplitStep final : public Step {
 public:
  explicit SplitStep(int64_t outputs) : outputs_(static_cast<int>(outputs)), pin_(outputs_ - 1) {}

  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .cheap = true, .takes_opaque = true};
  }

  /// An auxiliary frame goes the way of the frame before it.
  void process(Frame frame, StepContext& context) override {
    if (!frame->info.auxiliary) take_turn();
    context.emit_on(pin_, std::move(frame));
  }

  /// A failed frame has its turn too, so that the others go where they would have gone.
  void on_event(const Event& event, StepContext& /*context*/) override {
    if (event.kind == EventKind::Gap) take_turn();
  }

 private:
  void take_turn() { pin_ = (pin_ + 1) % outputs_; }

  const int outputs_;
  int pin_;
};

const Registration kSplit([](Registry& registry) {
  registry.add({.name = "Split",
                .category = Category::Utility,
                .help = "Deals frames out to its outputs in turn. Merge puts them back in order.",
                .tags = routing_tags({"function:split", "function:route"}),
                .pins = {{decoded_video_input()}, numbered(any_output(), kUsualPinCount)},
                .properties = {pin_count_property("number", "output")},
                .configure =
                    [](const Properties& properties, Pins& pins) {
                      pins.outputs = numbered(any_output(), properties.integer("number"));
                    },
                .probe = [](const Properties&) { return facts_with({.remembers_frames = true}); },
                .create =
                    [](const StepSetup& setup) {
                      return make_stages(
                          std::make_unique<SplitStep>(setup.properties.integer("number")));
                    }});
});

}  // namespace
}  // namespace framelane::flow
