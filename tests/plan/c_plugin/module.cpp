// All the C++ that a plugin written in C needs: a schema, and a step that calls it.
#include "framelane/module.h"

#include "framelane/manifest.h"
#include "report_stage.h"

namespace framelane {
namespace {

class ReportStep final : public Step {
 public:
  explicit ReportStep(const StepSetup& setup)
      : manifest_(setup.manifest), properties_(setup.properties) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void process(Frame frame, StepContext& /*context*/) override {
    if (report_stage(manifest_ ? manifest_->accessor() : nullptr, properties_.text("stage").c_str(),
                     properties_.text("field").c_str(), frame->payload.planes[0].data) == 0) {
      throw Error("E580", "the pipeline has no manifest");
    }
  }

 private:
  std::shared_ptr<const Manifest> manifest_;
  Properties properties_;
};

const Registration kReportStage([](Registry& registry) {
  registry.add({.name = "ReportStage",
                .category = Category::Sink,
                .help = "Prints what the manifest says of a stage.",
                .pins = {.inputs = {{.name = "input", .memory = PinMemory::Host}}},
                .properties = {{.name = "stage", .key_class = KeyClass::Required},
                               {.name = "field", .default_value = ""}},
                .create = [](const StepSetup& setup) {
                  return make_stages(std::make_unique<ReportStep>(setup));
                }});
});

}  // namespace
}  // namespace framelane
