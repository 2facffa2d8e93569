#include "rig.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>

#include "framelane/transfer.h"

namespace framelane::testing {
namespace {

constexpr std::chrono::seconds kPatience{120};

class ScriptedStep final : public Step {
 public:
  explicit ScriptedStep(Script script) : script_(std::move(script)) {}

  StepTraits traits() const override { return script_.traits; }
  bool produce(StepContext& context) override { return script_.produce(context); }
  void process(Frame frame, StepContext& context) override {
    script_.process ? script_.process(frame, context) : context.emit(std::move(frame));
  }
  void process_batch(std::span<Frame> frames, StepContext& context) override {
    script_.process_all ? script_.process_all(frames, context)
                        : Step::process_batch(frames, context);
  }
  void join(std::span<Frame> frames, StepContext& context) override {
    script_.process_all(frames, context);
  }
  void on_event(const Event& event, StepContext& context) override {
    if (script_.on_event) script_.on_event(event, context);
  }
  void finish(StepContext& context) override {
    if (script_.finish) script_.finish(context);
  }
  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    script_.reconfigure(properties);
  }
  bool on_command(const Command& command, StepContext& context) override {
    return script_.on_command && script_.on_command(command, context);
  }

 private:
  Script script_;
};

StepFactory factory(const Script& script) {
  return [script](const StepSetup&) { return make_stages(std::make_unique<ScriptedStep>(script)); };
}

ModuleSchema copy_schema() {
  const auto configure = [](const Properties& properties, Pins& pins) {
    if (!properties.flag("content")) return;
    const bool uploads = properties.text("kind") == "HostToDevice";
    pins.inputs[0].memory = uploads ? PinMemory::Host : PinMemory::CudaDevice;
    pins.outputs[0].memory = uploads ? PinMemory::CudaDevice : PinMemory::HostPinned;
  };
  const auto create = [](const StepSetup& setup) {
    const bool uploads = setup.properties.text("kind") == "HostToDevice";
    return make_stages(
        make_transfer_step({.to = uploads ? MemoryType::CudaDevice : MemoryType::HostPinned,
                            .content = setup.properties.flag("content"),
                            .attachments = {setup.properties.text("attachments")}}));
  };
  return {.name = "Copy",
          .pins = {{{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Any}},
                   {{.name = "output", .memory = PinMemory::Any}}},
          .properties = {{.name = "kind", .key_class = KeyClass::Required},
                         {.name = "attachments", .default_value = std::string()},
                         {.name = "content", .type = PropertyType::Bool, .default_value = true}},
          .role = Role::Transfer,
          .handles = {"HostToDevice", "DeviceToHost"},
          .configure = configure,
          .create = create,
          .has_cuda = true};
}

std::string pin_name(size_t position) { return "pin" + std::to_string(position); }

std::vector<Pin> make_pins(size_t count, PinMemory memory,
                           const std::vector<std::string>& attachments) {
  std::vector<Pin> pins(count, {.kinds = {FrameKind::Tensor},
                                .memory = memory,
                                .required = false,
                                .attachments = attachments});
  for (size_t pin = 0; pin < count; ++pin) pins[pin].name = pin_name(pin);
  return pins;
}

/// Content as a kernel or the host sees it, without keeping it alive.
class Words {
 public:
  Words(const Payload& payload, const SimulatedDevice* device)
      : buffer_(payload.buffer), count_(payload.bytes().size() / sizeof(uint64_t)) {
    uint8_t* address = payload.bytes().data();
    words_ = reinterpret_cast<uint64_t*>(device != nullptr ? device->resolve(address) : address);
  }

  uint64_t read() const {
    EXPECT_FALSE(buffer_.expired()) << "an input was freed before it was read";
    EXPECT_EQ(words_[0], words_[count_ - 1]) << "torn content";
    return words_[0];
  }
  void write(uint64_t value) const {
    EXPECT_FALSE(buffer_.expired()) << "an output was freed before it was written";
    std::fill_n(words_, count_, value);
  }

 private:
  std::weak_ptr<Buffer> buffer_;
  size_t count_;
  uint64_t* words_;
};

}  // namespace

Rig::Rig(uint32_t seed) : device(seed) {
  options = {.threads = 4,
             .streams = 4,
             .on_diagnostic = [](const Diagnostic&) {},
             .registry = &*registry_,
             .accelerator = &device};
  registry_->add(copy_schema());
}

Rig::~Rig() {
  pipeline_.reset();
  registry_.reset();  // Scripts may still hold frames.
  EXPECT_EQ(host_pool().usage().used_bytes, host_bytes_before_);
  EXPECT_EQ(device.pool(MemoryType::HostPinned).usage().used_bytes, 0U);
  EXPECT_EQ(device.pool(MemoryType::CudaDevice).usage().used_bytes, 0U);
}

Port Rig::add(const std::vector<Port>& inputs, const Script& script, const Module& module) {
  const std::string id = "step" + std::to_string(graph_.modules.size());
  ModuleSchema schema{.name = id,
                      .pins = {make_pins(inputs.size(), module.memory, module.reads),
                               make_pins(module.outputs, module.memory, module.adds)},
                      .properties = {{.name = "gain",
                                      .type = PropertyType::Int,
                                      .key_class = KeyClass::Runtime,
                                      .default_value = int64_t{1},
                                      .min = 0}},
                      .probe = [count = module.frame_count](
                                   const Properties&) { return Facts{.frame_count = count}; },
                      .has_cuda = module.device == DeviceKind::Cuda,
                      .falls_back_to_cpu = module.fallback.has_value()};
  schema.shares_graph = [shares = module.shares_graph](const Properties&) { return shares; };
  if (schema.has_cuda) registry_->add_cuda(id, factory(script));
  if (!schema.has_cuda || module.fallback)
    schema.create = factory(module.fallback.value_or(script));
  if (module.adjust) module.adjust(schema);
  registry_->add(std::move(schema));
  graph_.modules.push_back({.id = id, .type = id, .device = module.device});
  for (size_t pin = 0; pin < inputs.size(); ++pin) {
    connect(inputs[pin], id, pin_name(pin));
  }
  return {id};
}

Port Rig::add_flow(const std::vector<Port>& inputs, const std::string& text) {
  if (registry_->find("Split") == nullptr) {
    registry_->add_library(Registry::family_folder() / "libframelane-flow.so");
  }
  const std::string id = "step" + std::to_string(graph_.modules.size());
  graph_.modules.push_back(parse_line_pipeline(text + " id=" + id).modules.at(0));
  for (size_t pin = 0; pin < inputs.size(); ++pin) {
    connect(inputs[pin], id, inputs.size() == 1 ? "input" : "input_" + std::to_string(pin + 1));
  }
  return {id};
}

void Rig::connect(const Port& from, const std::string& to, const std::string& to_pin) {
  graph_.connections.push_back(
      {from.id, from.name.empty() ? pin_name(from.pin) : from.name, to, to_pin});
}

Port Rig::count_to(uint64_t count, uint32_t streams, size_t bytes) {
  const auto produce = [=, this, next = uint64_t{0}](StepContext& context) mutable {
    if (next == count) return false;
    context.emit(host_frame({static_cast<uint32_t>(next % streams), next}, next, bytes));
    next += 1;
    counted += 1;
    return true;
  };
  Module module;
  if (count != UINT64_MAX) module.frame_count = count;
  return add({}, {.produce = produce}, module);
}

const Values& Rig::collect(const Port& input) {
  Values& values = *collected_.emplace_back(std::make_unique<Values>());
  add({input},
      {.traits = {.kind = StepKind::Serial, .takes_opaque = true},
       .process = [&values](Frame& frame,
                            StepContext&) { values.push_back(value_of(frame->payload)); }},
      kSink);
  return values;
}

Pipeline& Rig::pipeline() {
  graph_.settings = settings;
  if (!pipeline_) pipeline_.emplace(graph_, options);
  return *pipeline_;
}

RunReport Rig::run() {
  std::future<void> watchdog;
  std::promise<void> ended;  // Its end, however it comes, releases the watchdog.
  watchdog = std::async(std::launch::async, [end = ended.get_future(), &plan = pipeline().plan()] {
    if (end.wait_for(kPatience) == std::future_status::ready) return;
    std::fprintf(stderr, "this pipeline hangs:\n%s", plan_to_text(plan).c_str());
    std::abort();
  });
  return pipeline().run();
}

Payload host_payload(uint64_t value, size_t bytes) {
  Payload payload = Payload::allocate(
      TensorFormat{ElementType::I64, {static_cast<int64_t>(bytes / sizeof value)}}, host_pool());
  Words(payload, nullptr).write(value);
  return payload;
}

Frame host_frame(const FrameInfo& info, uint64_t value, size_t bytes) {
  return make_frame({info, host_payload(value, bytes)});
}

uint64_t value_of(const Payload& payload) { return Words(payload, nullptr).read(); }

void compute_into(const Payload& output, const std::vector<Payload>& inputs, const Formula& formula,
                  StepContext& context) {
  const bool on_host = is_host_readable(output.memory());
  const auto* device = on_host ? nullptr : &dynamic_cast<SimulatedDevice&>(context.device());
  std::vector<Words> from;
  from.reserve(inputs.size());
  for (const Payload& input : inputs) from.emplace_back(input, device);
  const auto kernel = [from, to = Words(output, device), formula] {
    Values values(from.size());
    std::ranges::transform(from, values.begin(), &Words::read);
    to.write(formula(values));
  };
  if (on_host) return kernel();
  SimulatedDevice::launch(context.stream(), kernel);
  context.count(Counter::KernelLaunches, 1);
}

Payload compute(const std::vector<Payload>& inputs, const Formula& formula, StepContext& context) {
  const bool on_host = is_host_readable(inputs[0].memory());
  Payload output =
      context.allocate(inputs[0].format, on_host ? MemoryType::Host : MemoryType::CudaDevice);
  compute_into(output, inputs, formula, context);
  return output;
}

Script adding(uint64_t amount, StepTraits traits) {
  return {.traits = traits, .process = [amount](Frame& frame, StepContext& context) {
            const auto add = [amount](const Values& in) { return in[0] + amount; };
            context.emit(with_payload(frame, compute({frame->payload}, add, context)));
          }};
}

Values sequence(uint64_t count, uint64_t first) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void wait_until(const std::function<bool()>& condition) {
  while (!condition()) linger();
}

void linger(int microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

const StepReport& step_report(const RunReport& report, const Port& port) {
  return report.steps.at(std::ranges::find(report.steps, port.id, &StepReport::id) -
                         report.steps.begin());
}

std::vector<std::string> codes(const RunReport& report) {
  std::vector<std::string> found(report.diagnostics.size());
  std::ranges::transform(report.diagnostics, found.begin(), &Diagnostic::code);
  return found;
}

}  // namespace framelane::testing
