// SimaBuffer: where what a config says of a buffer meets what really arrives.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compat/sima/buffer_layout.h"
#include "compat/sima/buffer_values.h"
#include "core/text.h"
#include "framelane/module.h"
#include "modules/tensor/parts/frames.h"

namespace framelane::sima {
namespace {

void configure(const Properties& properties, Pins& /*pins*/) {
  for (const auto& [name, value] : properties.values()) {
    const auto* numbers = std::get_if<std::vector<double>>(&value);
    const bool is_empty = numbers != nullptr
                              ? numbers->empty()
                              : name == "data_type" && split_list(to_string(value)).empty();
    if (is_empty) throw Error("E206", fmt::format("'{}' is empty", name), "Leave it out.");
  }
}

Facts probe(const Properties& properties) {
  std::vector<TensorSpec> tensors = described_tensors(properties);
  if (tensors.empty() || properties.flag("of_model")) return {};
  return {.takes = std::make_shared<TensorSet>(TensorSet{std::move(tensors)})};
}

/// Labels each frame's bytes as the tensors that the plan settled. It reads none of them.
class LabelStep final : public Step {
 public:
  explicit LabelStep(const StepSetup& setup)
      : tensors_(std::make_shared<TensorSet>(TensorSet{setup.contract->outputs})),
        is_dump_(setup.contract->notes.flag(kDumpNote)),
        format_(tensor::content_format(*tensors_)),
        needed_(tensor::byte_size(tensors_->tensors)),
        declared_(setup.properties.integer("size")) {}

  StepTraits traits() const override { return {.cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    const size_t held = frame->payload.bytes().size();
    // A longer dump is some other file, or several buffers of which only the first would be read.
    if (held < needed_ || (is_dump_ && held > std::max(needed_, declared_))) {
      throw Error(
          "E583",
          fmt::format("the buffer has {} bytes, but the config's tensors take {}", held, needed_),
          "Give a file that holds one buffer of this stage. If the buffer is padded, "
          "declare its size as buffers.input[0].size.");
    }
    Payload content = frame->payload;
    content.format = format_;
    context.emit(tensor::make_tensor_frame(frame, std::move(content), tensors_));
  }

 private:
  std::shared_ptr<const TensorSet> tensors_;
  bool is_dump_;
  TensorFormat format_;
  size_t needed_;
  size_t declared_;
};

std::vector<PropertySpec> properties() {
  using enum PropertyType;
  constexpr auto kDerived = KeyClass::Derived;
  constexpr double kLargest = tensor::kMostBytes;
  const auto sizes = [](const char* name, const char* help) {
    return PropertySpec{name, Numbers, kDerived, {}, 1, 1 << 24, {}, {}, help};
  };
  const auto flag = [](const char* name, KeyClass key_class, Value value, const char* help) {
    return PropertySpec{name, Bool, key_class, std::move(value), {}, {}, {}, {}, help};
  };
  const auto bytes = [&](const char* name, const char* help) {
    return PropertySpec{name, Int, KeyClass::Defaultable, int64_t{0}, 0, kLargest, {}, {}, help};
  };
  return {
      sizes("input_width", "Each tensor's width."),
      sizes("input_height", "Each tensor's height."),
      sizes("input_channels", "Each tensor's channels: `input_depth` in older configs."),
      sizes("input_depth", "Each tensor's spatial depth, else 1."),
      {.name = "data_type", .key_class = kDerived, .help = "Each tensor's type, else int8."},
      {"dq_scale", Numbers, kDerived, {}, 1e-30, 1e30, {}, {}, "x = (q - dq_zp) / dq_scale."},
      {"dq_zp", Numbers, kDerived, {}, -kLargest, kLargest, {}, {}, "Each tensor's zero point."},
      flag("scaled", KeyClass::Defaultable, false, "Whether integer tensors must have scales."),
      flag("tiled", KeyClass::Defaultable, true, "Whether a dump is in tiles."),
      sizes("slice_width", "A tile's width."),
      sizes("slice_height", "A tile's height."),
      sizes("slice_channels", "A tile's channels: `slice_depth` in older configs."),
      sizes("slice_depth", "A tile's spatial depth, else the tensor's."),
      {"byte_align", Int, kDerived, {}, 0, 4096, {}, {}, "Of tiles; 1 or unset means 16."},
      flag("align_c16", kDerived, {}, "Whether channels are padded to 16s. Unset, they are."),
      flag("cblock", kDerived, {}, "Whether channels come 16 at a time. Unset, as align_c16."),
      bytes("offset", "The bytes before the first tensor of a dump."),
      bytes("size", "A dump may be padded to this many bytes."),
      flag("of_model", KeyClass::Defaultable, false,
           "Only check that a model's outputs have these shapes."),
  };
}

const Registration kBuffer([](Registry& registry) {
  registry.add(
      {.name = "SimaBuffer",
       .category = Category::Utility,
       .help = "Says which tensors a dump of a SiMa buffer holds, or checks those that arrive.",
       .tags = {"function:tensor", "backend:cpu", "media:tensor", "format:tensor"},
       .pins = {.inputs = {{.name = "input",
                            .kinds = {FrameKind::Tensor, FrameKind::Encoded},
                            .memory = PinMemory::Any}},
                .outputs =
                    {{.name = "output", .kinds = {FrameKind::Tensor}, .memory = PinMemory::Any}}},
       .properties = properties(),
       .configure = configure,
       .probe = probe,
       .derive = derive_buffer,
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<LabelStep>(setup));
       }});
});

}  // namespace
}  // namespace framelane::sima
