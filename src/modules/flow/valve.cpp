#include <fmt/core.h>

#include <set>

#include "core/property_specs.h"
#include "core/text.h"
#include "core/video_packet_mark.h"
#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/flow/pins.h"

namespace framelane::flow {
namespace {

constexpr const char* kCount = "noOfFramesToCapture";
constexpr int64_t kAll = -1;

PropertySpec count_property(std::string name) {
  PropertySpec spec = integer_property(
      std::move(name), 10, kAll, 1e15,
      "-1 passes every frame. Otherwise it starts closed, and 'allow' lets this many through.");
  spec.key_class = KeyClass::Runtime;
  return spec;
}

void refuse_other_arguments(const Command& command, std::string_view known) {
  for (const auto& [name, value] : command.arguments.values()) {
    if (name == known) continue;
    throw Error("E200", fmt::format("the command '{}' has no argument '{}'", command.name, name),
                "A valve takes 'open', 'close', 'allow' and 'allow frames=N'.");
  }
}

class ValveStep final : public Step {
 public:
  explicit ValveStep(int64_t count) : count_(count), left_(count == kAll ? kAll : 0) {}

  StepTraits traits() const override {
    return {
        .kind = StepKind::Serial, .cheap = true, .takes_opaque = true, .takes_side_tracks = true};
  }

  void process(Frame frame, StepContext& context) override {
    const bool is_counted = !frame->info.auxiliary;
    if (admits(*frame, context)) {
      if (is_counted && left_ > 0) left_ -= 1;
      context.emit(std::move(frame));
    } else if (is_counted) {
      dropped_ += 1;
      context.count_named("dropped", 1);
      context.emit_event({EventKind::Gap, frame->info});
    }
  }

  void on_event(const Event& event, StepContext& /*context*/) override {
    if (event.kind == EventKind::EndStream) broken_videos_.erase(event.info.stream);
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    const int64_t count = properties.integer(kCount);
    if (count == kAll || count_ == kAll) left_ = count == kAll ? kAll : 0;
    count_ = count;
    was_steered_ = true;
  }

  bool on_command(const Command& command, StepContext& /*context*/) override {
    if (command.name == "allow") {
      refuse_other_arguments(command, "frames");
      const auto& given = command.arguments.values();
      left_ = given.empty()
                  ? count_
                  : std::get<int64_t>(count_property("frames").coerce(given.at("frames")));
    } else if (command.name == "open" || command.name == "close") {
      refuse_other_arguments(command, {});
      left_ = command.name == "open" ? kAll : 0;
    } else {
      return false;
    }
    was_steered_ = true;
    return true;
  }

  void finish(StepContext& context) override {
    context.count_named("dropped", 0);
    if (was_steered_ || count_ == kAll || dropped_ == 0) return;
    context.report(
        {.severity = Severity::Warning,
         .code = "W910",
         .message =
             fmt::format("the valve was never opened, and dropped {}", count_of(dropped_, "frame")),
         .fix = "Set noOfFramesToCapture=-1, or send it 'allow' or 'open' through --control."});
  }

 private:
  /// A video that has lost a packet goes on, with its sound, from the next key frame.
  bool admits(const FrameData& frame, StepContext& context) {
    const auto* packet = frame.find<VideoPacketMark>();
    const uint32_t stream = frame.info.stream;
    if (left_ == 0) {
      if (packet != nullptr) broken_videos_.insert(stream);
      return false;
    }
    if (!broken_videos_.contains(stream)) return true;
    if (packet == nullptr || !packet->is_key) return false;
    broken_videos_.erase(stream);
    context.emit_event({EventKind::Flush, frame.info});
    return true;
  }

  int64_t count_;
  int64_t left_;
  uint64_t dropped_ = 0;
  bool was_steered_ = false;
  std::set<uint32_t> broken_videos_;
};

const Registration kValve([](Registry& registry) {
  for (const char* name : {"ValveModule", "Valve"}) {
    registry.add({.name = name,
                  .category = Category::Utility,
                  .help = "Passes frames or drops them, as the commands open, close and allow say.",
                  .tags = routing_tags({"function:control", "function:flow"}),
                  .pins = {{any_input()}, {any_output()}},
                  .properties = {count_property(kCount)},
                  .probe = [](const Properties&) { return facts_with({.remembers_frames = true}); },
                  .create =
                      [](const StepSetup& setup) {
                        return make_stages(
                            std::make_unique<ValveStep>(setup.properties.integer(kCount)));
                      }});
  }
});

}  // namespace
}  // namespace framelane::flow
