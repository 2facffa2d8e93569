// The two ends at which a host program gives frames to a pipeline, and takes them from it.

#include "core/decoded_kinds.h"
#include "core/pixel_format_list.h"
#include "core/property_specs.h"
#include "framelane/frame_port.h"
#include "framelane/module.h"
#include "modules/flow/pins.h"

namespace framelane::flow {
namespace {

constexpr std::chrono::milliseconds kStopCheckInterval{20};

class SourceStep final : public Step {
 public:
  explicit SourceStep(const StepSetup& setup)
      : port_(setup.port),
        stream_(setup.first_stream),
        limit_(setup.frame_limit.value_or(UINT64_MAX)) {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  bool produce(StepContext& context) override {
    const Frame frame = port_->pop(kStopCheckInterval);
    if (!frame) return !port_->is_finished();
    send(*frame, context);
    return true;
  }

  /// A program that closes the port and then stops the run loses nothing that it has pushed.
  void finish(StepContext& context) override {
    while (port_->is_closed() && next_ < limit_) {
      const Frame frame = port_->pop();
      if (!frame) break;
      send(*frame, context);
    }
    port_->close();
  }

 private:
  void send(FrameData numbered, StepContext& context) {
    numbered.info.stream = stream_;
    numbered.info.index = next_;
    next_ += numbered.info.auxiliary ? 0 : 1;
    context.emit(make_frame(std::move(numbered)));
  }

  const std::shared_ptr<FramePort> port_;
  const uint32_t stream_;
  const uint64_t limit_;
  uint64_t next_ = 0;
};

class SinkStep final : public Step {
 public:
  explicit SinkStep(const StepSetup& setup)
      : port_(setup.port), keeps_frames_(setup.properties.has("memory")) {}

  StepTraits traits() const override {
    return {.kind = StepKind::Blocking, .keeps_frames = keeps_frames_, .takes_opaque = true};
  }

  void process(Frame frame, StepContext& context) override {
    while (!port_->is_closed()) {
      if (context.stop_requested()) port_->lift_limit();
      if (port_->push(frame, kStopCheckInterval)) return;
    }
    context.count_named("dropped", 1);
  }

  void finish(StepContext& context) override {
    context.count_named("dropped", 0);
    port_->close();
  }

 private:
  const std::shared_ptr<FramePort> port_;
  const bool keeps_frames_;
};

PropertySpec memory_property(std::string help) {
  return {.name = "memory",
          .type = PropertyType::Choice,
          .choices = {"HOST", "CUDA_DEVICE", "DMABUF"},
          .choice_aliases = {{"host_pinned", "HOST"}, {"cpu", "HOST"}, {"cuda", "CUDA_DEVICE"}},
          .help = std::move(help)};
}

PinMemory chosen_memory(const Properties& properties) {
  const std::string& memory = properties.text("memory");
  if (memory == "HOST") return PinMemory::Host;
  return memory == "DMABUF" ? PinMemory::DmaBuf : PinMemory::CudaDevice;
}

void configure_source(const Properties& properties, Pins& pins) {
  Pin& output = pins.outputs[0];
  output.memory = chosen_memory(properties);
  if (!properties.has("content")) return;
  for (const FrameKind kind : kAnyKind.values()) {
    if (to_string(kind) == properties.text("content")) output.kinds = {kind};
  }
}

std::vector<PropertySpec> source_properties() {
  PropertySpec content = derived_property(
      "content", PropertyType::Choice,
      "The kind of frame that the program pushes. Unset, it is what the next module takes, and "
      "pictures if that leaves a choice.");
  for (const FrameKind kind : kAnyKind.values()) content.choices.emplace_back(to_string(kind));
  PropertySpec memory = memory_property("Where the frames that the program pushes are.");
  memory.default_value = std::string("HOST");
  return {std::move(content), std::move(memory)};
}

void configure_sink(const Properties& properties, Pins& pins) {
  Pin& input = pins.inputs[0];
  if (properties.has("memory")) input.memory = chosen_memory(properties);
  if (!properties.has("accept")) return;
  input.kinds = kDecodedKinds;
  input.formats = parse_pixel_formats("accept", properties.text("accept"));
}

std::vector<PropertySpec> sink_properties() {
  PropertySpec memory = memory_property("Where the program wants them. Unset, they stay in place.");
  memory.key_class = KeyClass::Derived;
  return {std::move(memory),
          derived_property("accept", PropertyType::String,
                           "Pixel formats, separated by commas. Encoded frames are decoded, and a "
                           "picture in another format becomes the member that loses least.")};
}

const Registration kExternal([](Registry& registry) {
  registry.add(
      {.name = "ExternalSourceModule",
       .category = Category::Source,
       .help = "Sends the frames that the host program pushes to its port, with no copy.",
       .tags = routing_tags({"function:inject"}),
       .pins = {.outputs = {{.name = "output", .kinds = kAnyKind, .memory = PinMemory::Any}}},
       .properties = source_properties(),
       .configure = configure_source,
       .create =
           [](const StepSetup& setup) { return make_stages(std::make_unique<SourceStep>(setup)); },
       .has_port = true});
  registry.add(
      {.name = "ExternalSinkModule",
       .category = Category::Sink,
       .help = "Hands frames to the host program through its port, with no copy.",
       .tags = routing_tags({"function:export"}),
       .pins = {.inputs = {any_input()}},
       .properties = sink_properties(),
       .configure = configure_sink,
       .create =
           [](const StepSetup& setup) { return make_stages(std::make_unique<SinkStep>(setup)); },
       .has_port = true});
});

}  // namespace
}  // namespace framelane::flow
