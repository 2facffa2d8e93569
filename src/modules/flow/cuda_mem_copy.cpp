#include "core/property_specs.h"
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

PropertySpec sync_property(bool usual) {
  return flag_property("sync", usual,
                       "Send a frame only once its copy is done. Downloads always do.");
}

/// The short forms, and the names and numbers of CUDA's own `cudaMemcpyKind`.
std::map<std::string, std::string> kind_aliases() {
  return {{"h2d", kUpload},   {"cudamemcpyhosttodevice", kUpload},     {"1", kUpload},
          {"d2h", kDownload}, {"cudamemcpydevicetohost", kDownload},   {"2", kDownload},
          {"d2d", kOnDevice}, {"cudamemcpydevicetodevice", kOnDevice}, {"3", kOnDevice}};
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "kind",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Required,
       .choices = {kUpload, kDownload, kOnDevice},
       .choice_aliases = kind_aliases(),
       .help = "The direction of the copy."},
      sync_property(false),
      {.name = "attachments",
       .default_value = std::string(),
       .help = "The names of attachments to copy too, separated by commas."},
      {.name = "content",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Whether to copy the frame's own content."},
  };
}

std::vector<std::string> tags() {
  return {"function:transfer", "backend:cuda", "media:any", "format:any"};
}

/// CudaMemCopy with its direction in its name. It handles no direction, so it is never inserted.
ModuleSchema one_way_copy(std::string name, bool uploads) {
  const auto create_one_way = [uploads](const StepSetup& setup) {
    if (setup.device == nullptr) return make_stages(std::make_unique<IdentityStep>());
    return make_stages(
        make_transfer_step({.to = uploads ? MemoryType::CudaDevice : MemoryType::HostPinned,
                            .wait = setup.properties.flag("sync")}));
  };
  const PinMemory from = uploads ? PinMemory::Host : PinMemory::CudaDevice;
  const PinMemory to = uploads ? PinMemory::CudaDevice : PinMemory::Host;
  return {.name = std::move(name),
          .category = Category::Utility,
          .help = std::string(uploads ? "Copies frames to" : "Copies frames from") +
                  " the GPU. Without a GPU it passes frames on.",
          .tags = tags(),
          .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = from}},
                   .outputs = {{.name = "output", .memory = to}}},
          .properties = {sync_property(!uploads)},
          .role = Role::Transfer,
          .create = create_one_way,
          .has_cuda = true};
}

const Registration kCudaMemCopy([](Registry& registry) {
  registry.add({.name = "CudaMemCopy",
                .category = Category::Utility,
                .help = "Copies frames to, from or within the GPU. The planner inserts it where it "
                        "is needed. Without a GPU it passes frames on.",
                .tags = tags(),
                .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any}},
                         .outputs = {{.name = "output"}}},
                .properties = properties(),
                .role = Role::Transfer,
                .handles = {kUpload, kDownload},
                .configure = configure,
                .create = create,
                .has_cuda = true});
  registry.add(one_way_copy("CudaMemCopyH2D", true));
  registry.add(one_way_copy("CudaMemCopyD2H", false));
});

}  // namespace
}  // namespace framelane::flow
