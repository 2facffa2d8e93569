#include "framelane/module.h"

namespace framelane {
namespace {

class FailingStep final : public Step {
 public:
  explicit FailingStep(const Properties& properties)
      : frames_to_pass_(properties.integer("after")), is_fatal_(properties.flag("fatal")) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void process(Frame frame, StepContext& context) override {
    if (frames_to_pass_-- != 0) return context.emit(std::move(frame));
    if (is_fatal_) throw FatalError("E999", "failed on purpose");
    throw Error("E999", "failed on purpose");
  }

 private:
  int64_t frames_to_pass_;
  const bool is_fatal_;
};

const Registration kFailing([](Registry& registry) {
  registry.add(
      {.name = "Failing",
       .category = Category::Utility,
       .help = "Fails one frame, and passes the others on.",
       .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any}},
                .outputs = {{.name = "output", .memory = PinMemory::Any}}},
       .properties = {{.name = "after", .type = PropertyType::Int, .key_class = KeyClass::Required},
                      {.name = "fatal", .type = PropertyType::Bool, .default_value = false}},
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<FailingStep>(setup.properties));
       }});
});

}  // namespace
}  // namespace framelane
