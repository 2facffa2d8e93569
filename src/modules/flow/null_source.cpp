#include "framelane/module.h"

namespace framelane::flow {
namespace {

class NullSourceStep final : public Step {
 public:
  NullSourceStep(uint64_t count, uint32_t stream) : count_(count), stream_(stream) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  bool produce(StepContext& context) override {
    if (count_ != 0 && next_ == count_) return false;
    auto frame = std::make_shared<FrameData>();
    frame->info.stream = stream_;
    frame->info.index = next_++;
    context.emit(std::move(frame));
    return true;
  }

 private:
  uint64_t count_;
  uint32_t stream_;
  uint64_t next_ = 0;
};

Facts probe(const Properties& properties) {
  Facts facts;
  if (const int64_t count = properties.integer("count"); count > 0) facts.frame_count = count;
  return facts;
}

Stages create(const StepSetup& setup) {
  return make_stages(
      std::make_unique<NullSourceStep>(setup.properties.integer("count"), setup.first_stream));
}

const Registration kNullSource([](Registry& registry) {
  registry.add({.name = "NullSource",
                .category = Category::Source,
                .help = "Sends frames with no content, as fast as they are taken.",
                .tags = {"function:generate", "backend:cpu", "media:any", "format:any"},
                .pins = {.outputs = {{.name = "output",
                                      .kinds = {FrameKind::Empty},
                                      .memory = PinMemory::Host}}},
                .properties = {{.name = "count",
                                .type = PropertyType::Int,
                                .default_value = int64_t{0},
                                .min = 0,
                                .help = "How many frames to send; 0 is endless."}},
                .probe = probe,
                .create = create});
});

}  // namespace
}  // namespace framelane::flow
