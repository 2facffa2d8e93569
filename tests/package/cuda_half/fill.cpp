#include <framelane/module.h>

#include <cstring>

namespace example {
namespace {

using namespace framelane;

class FillStep final : public Step {
 public:
  explicit FillStep(const StepSetup& setup) : level_(setup.properties.integer("level")) {}

  void process(Frame frame, StepContext& context) override {
    Payload filled = context.allocate(frame->payload.format, MemoryType::Host);
    std::memset(filled.buffer->data(), level_, filled.buffer->size());
    context.emit(with_payload(frame, std::move(filled)));
  }

 private:
  int level_;
};

const Registration kFill([](Registry& registry) {
  registry.add({
      .name = "Fill",
      .help = "Sets every byte of a picture.",
      .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Image}}},
               .outputs = {{.name = "output"}}},
      .properties = {{.name = "level", .type = PropertyType::Int, .default_value = int64_t{0}}},
      .create =
          [](const StepSetup& setup) { return make_stages(std::make_unique<FillStep>(setup)); },
      .has_cuda = true,
  });
});

}  // namespace
}  // namespace example
