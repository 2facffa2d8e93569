// The planner inserts this module, with a `kind`, to copy between HOST and DMABUF. A pipeline's own
// one names a memory on both its pins, so the planner puts whichever copy is needed ahead of it.

#include <mutex>
#include <utility>

#include "framelane/module.h"
#include "framelane/transfer.h"
#include "modules/flow/identity.h"

namespace framelane::flow {
namespace {

constexpr const char* kToDmaBuf = "HostToDmaBuf";
constexpr const char* kFromDmaBuf = "DmaBufToHost";

class DmaCopyStep final : public Step {
 public:
  explicit DmaCopyStep(MemoryType to) : to_(to) {}

  void process(Frame frame, StepContext& context) override {
    const Payload& payload = frame->payload;
    const bool is_there = (payload.memory() == MemoryType::DmaBuf) == (to_ == MemoryType::DmaBuf);
    if (is_there || !payload.buffer) return context.emit(std::move(frame));
    context.emit(with_payload(frame, copy_payload(payload, to_, context)));
    context.count_named("copied_bytes", packed_bytes(payload.format));
  }

 private:
  const MemoryType to_;
};

/// Passes frames on, and says so once if the run has no GPU to put them on.
class ExpectDeviceStep final : public Step {
 public:
  StepTraits traits() const override { return {.cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    if (frame->payload.buffer && frame->payload.memory() != MemoryType::CudaDevice) {
      std::call_once(warned_, [&] {
        context.report({.severity = Severity::Warning,
                        .code = "W310",
                        .message = "the frames stay in HOST memory, because no GPU is in use",
                        .fix = "Nothing is needed, unless the pipeline must run on a GPU."});
      });
    }
    context.emit(std::move(frame));
  }

 private:
  std::once_flag warned_;
};

void configure(const Properties& properties, Pins& pins) {
  PinMemory& input = pins.inputs[0].memory;
  PinMemory& output = pins.outputs[0].memory;
  if (properties.has("kind")) {
    if (properties.has("outputMemType")) {
      throw Error("E206", "MemTypeConversion has both outputMemType and kind", "Keep one of them.");
    }
    input = PinMemory::Host;
    output = PinMemory::DmaBuf;
    if (properties.text("kind") == kFromDmaBuf) std::swap(input, output);
    return;
  }
  if (!properties.has("outputMemType")) {
    throw Error("E205", "MemTypeConversion needs the property 'outputMemType'",
                "Set it to HOST, DEVICE or DMA.");
  }
  const std::string& wanted = properties.text("outputMemType");
  input = output = wanted == "HOST"  ? PinMemory::Host
                   : wanted == "DMA" ? PinMemory::DmaBuf
                                     : PinMemory::CudaDevice;
}

Stages create(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  if (properties.has("kind")) {
    const bool to_host = properties.text("kind") == kFromDmaBuf;
    return make_stages(
        std::make_unique<DmaCopyStep>(to_host ? MemoryType::Host : MemoryType::DmaBuf));
  }
  if (properties.text("outputMemType") == "DEVICE") {
    return make_stages(std::make_unique<ExpectDeviceStep>());
  }
  return make_stages(std::make_unique<IdentityStep>());
}

std::vector<PropertySpec> properties() {
  return {{.name = "outputMemType",
           .type = PropertyType::Choice,
           .key_class = KeyClass::Derived,
           .choices = {"HOST", "DEVICE", "DMA"},
           .choice_aliases = {{"cuda_device", "DEVICE"}, {"dmabuf", "DMA"}},
           .help = "The memory that the frames leave in. Required, unless kind is given."},
          {.name = "kind",
           .type = PropertyType::Choice,
           .key_class = KeyClass::Derived,
           .choices = {kToDmaBuf, kFromDmaBuf},
           .help = "Instead of outputMemType, the direction of one copy. The planner sets it."}};
}

const Registration kMemTypeConversion([](Registry& registry) {
  registry.add(
      {.name = "MemTypeConversion",
       .category = Category::Utility,
       .help = "Brings frames into HOST, CUDA_DEVICE or DMABUF memory. The planner "
               "inserts it where HOST meets DMABUF.",
       .tags = {"function:transfer", "function:convert", "backend:cuda", "media:any", "format:any"},
       .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any}},
                .outputs = {{.name = "output", .memory = PinMemory::Any}}},
       .properties = properties(),
       .role = Role::Transfer,
       .handles = {kToDmaBuf, kFromDmaBuf},
       .configure = configure,
       .create = create});
});

}  // namespace
}  // namespace framelane::flow
