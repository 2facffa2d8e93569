#include "cuda/rig.h"

#include <algorithm>
#include <cstdlib>
#include <semaphore>

#include "fuse/random_chain.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

/// What source and sink share during one run.
struct Ends {
  const Feed& feed;
  Pipeline* pipeline = nullptr;
  std::counting_semaphore<> arrivals{0};
  std::vector<Frame> received;
};

class TestSource final : public Step {
 public:
  explicit TestSource(Ends& ends) : ends_(ends) {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  bool produce(StepContext& context) override {
    if (burst_ == ends_.feed.bursts.size()) return false;
    for (; arrived_ < sent_; ++arrived_) {
      if (!ends_.arrivals.try_acquire_for(std::chrono::milliseconds(20))) return true;
    }
    ends_.feed.before_burst(burst_, *ends_.pipeline);
    for (const Payload& payload : ends_.feed.bursts[burst_++]) {
      context.emit(make_frame({.info = {.index = sent_++}, .payload = payload}));
    }
    return true;
  }

 private:
  Ends& ends_;
  size_t burst_ = 0;
  uint64_t sent_ = 0;
  uint64_t arrived_ = 0;
};

class TestSink final : public Step {
 public:
  explicit TestSink(Ends& ends) : ends_(ends) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void process(Frame frame, StepContext& /*context*/) override {
    ends_.received.push_back(std::move(frame));
    ends_.arrivals.release();
  }

  void on_event(const Event& event, StepContext& /*context*/) override {
    if (event.kind == EventKind::Gap) ends_.arrivals.release();
  }

 private:
  Ends& ends_;
};

Pin pin_for(const Feed& feed) {
  Pin pin{.name = "output", .memory = PinMemory::Host};
  for (const auto& burst : feed.bursts) {
    for (const Payload& payload : burst) {
      pin.kinds.insert(payload.kind());
      if (payload.kind() == FrameKind::Image) pin.formats.insert(payload.image().format.pixels);
      if (payload.memory() == MemoryType::CudaDevice) pin.memory = PinMemory::CudaDevice;
    }
  }
  if (pin.kinds.empty()) pin.kinds = {FrameKind::Image};
  return pin;
}

void add_ends(Registry& registry, Ends& ends) {
  const Pin output = pin_for(ends.feed);
  registry.add({
      .name = "TestSource",
      .category = Category::Source,
      .pins = {.outputs = {output}},
      .create = [&](const StepSetup&) { return make_stages(std::make_unique<TestSource>(ends)); },
  });
  registry.add({
      .name = "TestSink",
      .category = Category::Sink,
      .pins = {.inputs = {{.name = "input", .kinds = output.kinds, .memory = PinMemory::Host}}},
      .create = [&](const StepSetup&) { return make_stages(std::make_unique<TestSink>(ends)); },
  });
}

[[noreturn]] void fail(std::string what, const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) what.append("\n").append(to_string(diagnostic));
  throw std::runtime_error(what);
}

}  // namespace

void GpuTest::SetUp() {
  static const TempFolder cache;  // In place of the user's own, unless one was named.
  setenv("FRAMELANE_CACHE_DIR", cache.path().c_str(), 0);
  try {
    if (on_gpu()) open_cuda_device();
  } catch (const Error& error) {
    GTEST_SKIP() << "no GPU: " << error.what();
  }
}

bool on_gpu() {
  const char* device = std::getenv("FRAMELANE_TEST_DEVICE");
  return device == nullptr || std::string_view(device) != "cpu";
}

RunOptions device_options(Optimisations optimisations) {
  return {.device = on_gpu() ? DeviceChoice::Cuda : DeviceChoice::Cpu,
          .optimisations = optimisations};
}

RunOptions cpu_options() { return {.device = DeviceChoice::Cpu}; }

const StepReport& Outcome::step(std::string_view type) const {
  if (std::ranges::count(report.steps, type, &StepReport::type) != 1) {
    throw std::runtime_error("expected one " + std::string(type) + " in\n" + to_text(report));
  }
  return *std::ranges::find(report.steps, type, &StepReport::type);
}

Outcome run_line(const std::string& line, RunOptions options, const Feed& feed) {
  Ends ends{.feed = feed};
  Registry registry;
  registry.add_folder(Registry::family_folder());
  registry.add_folder(test_plugin_folder());
  add_ends(registry, ends);
  options.registry = &registry;
  options.strict = true;
  options.on_diagnostic = [](const Diagnostic&) {};
  Pipeline pipeline(parse_line_pipeline(line), std::move(options));
  if (!pipeline.plan().is_valid()) fail("cannot plan " + line, pipeline.plan().issues);
  ends.pipeline = &pipeline;
  RunReport report = pipeline.run();
  if (report.aborted) fail("aborted: " + line, report.diagnostics);
  return {std::move(ends.received), std::move(report)};
}

Outcome run_between(const std::string& modules, RunOptions options, const Feed& feed) {
  Outcome outcome = run_line("TestSource ! " + modules + " ! TestSink", std::move(options), feed);
  size_t sent = 0;
  for (const auto& burst : feed.bursts) sent += burst.size();
  if (outcome.frames.size() != sent) fail("frames lost in " + modules, outcome.report.diagnostics);
  return outcome;
}

}  // namespace framelane::testing
