#include <fmt/format.h>

#include "framelane/module.h"

namespace framelane::flow {
namespace {

class StatSinkStep final : public Step {
 public:
  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .cheap = true, .takes_opaque = true};
  }

  void process(Frame frame, StepContext& /*context*/) override {
    ++frames_;
    bytes_ += packed_bytes(frame->payload.format);
  }

  void finish(StepContext& context) override {
    context.count_named("frames", frames_);
    context.count_named("bytes", bytes_);
    context.report({.severity = Severity::Info,
                    .code = "I_FRAMES_COUNTED",
                    .message = fmt::format("received {} frames, {} bytes", frames_, bytes_)});
  }

 private:
  uint64_t frames_ = 0;
  uint64_t bytes_ = 0;
};

const Registration kStatSink([](Registry& registry) {
  registry.add(
      {.name = "StatSink",
       .category = Category::Sink,
       .help = "Counts frames and their bytes, wherever they are, and discards them.",
       .tags = {"function:stats", "function:debug", "backend:cpu", "media:any", "format:any"},
       .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any}}},
       .create = [](const StepSetup&) { return make_stages(std::make_unique<StatSinkStep>()); }});
});

}  // namespace
}  // namespace framelane::flow
