#include "core/text.h"
#include "framelane/module.h"
#include "framelane/transfer.h"
#include "modules/flow/identity.h"

namespace framelane::flow {
namespace {

constexpr const char* kUpload = "HostToDevice";
constexpr const char* kDownload = "DeviceToHost";
constexpr const char* kOnDevice = "DeviceToDevice";

void configure(const Properties& properties, Pins& pins) {
  Pin& input = pins.inputs[0];
  Pin& output = pins.outputs[0];
  if (!properties.flag("content")) {
    input.memory = output.memory = PinMemory::Any;
    return;
  }
  const std::string& kind = properties.text("kind");
  input.memory = kind == kUpload ? PinMemory::Host : PinMemory::CudaDevice;
  output.memory = kind == kDownload ? PinMemory::HostPinned : PinMemory::CudaDevice;
}

Stages create(const StepSetup& setup) {
  if (setup.device == nullptr) return make_stages(std::make_unique<IdentityStep>());
  const Properties& properties = setup.properties;
  const std::string& kind = properties.text("kind");
  const std::vector<std::string_view> attachments = split_list(properties.text("attachments"));
  return make_stages(
      make_transfer_step({.to = kind == kDownload ? MemoryType::HostPinned : MemoryType::CudaDevice,
                          .content = properties.flag("content"),
                          .attachments = {attachments.begin(), attachments.end()},
                          .copy_if_there = kind == kOnDevice,
                          .wait = properties.flag("sync")}));
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "kind",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Required,
       .choices = {kUpload, kDownload, kOnDevice},
       .help = "The direction of the copy."},
      {.name = "sync",
       .type = PropertyType::Bool,
       .default_value = false,
       .help = "Send a frame only once its copy is done. Downloads always do."},
      {.name = "attachments",
       .default_value = std::string(),
       .help = "The names of attachments to copy too, separated by commas."},
      {.name = "content",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Whether to copy the frame's own content."},
  };
}

const Registration kCudaMemCopy([](Registry& registry) {
  registry.add({.name = "CudaMemCopy",
                .category = Category::Utility,
                .help = "Copies frames to, from or within the GPU. The planner inserts it where it "
                        "is needed. Without a GPU it passes frames on.",
                .tags = {"function:transfer", "backend:auto", "media:any", "format:any"},
                .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any}},
                         .outputs = {{.name = "output"}}},
                .properties = properties(),
                .role = Role::Transfer,
                .handles = {kUpload, kDownload},
                .configure = configure,
                .create = create,
                .has_cuda = true});
});

}  // namespace
}  // namespace framelane::flow
