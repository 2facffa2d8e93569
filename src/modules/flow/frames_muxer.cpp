#include <fmt/core.h>

#include <utility>

#include "core/property_specs.h"
#include "framelane/bundle.h"
#include "framelane/derivation.h"
#include "framelane/module.h"
#include "framelane/tensor.h"
#include "modules/flow/holding_step.h"
#include "modules/flow/pins.h"

namespace framelane::flow {
namespace {

constexpr const char* kAllOrNone = "ALL_OR_NONE";
constexpr const char* kAny = "MAX_DELAY_ANY";
constexpr const char* kByTime = "MAX_TIMESTAMP_DELAY";

class MuxerStep final : public HoldingStep, public LedByFirstInput {
 public:
  explicit MuxerStep(const Properties& properties)
      : HoldingStep(properties.integer("inputs"), properties.integer("maxDelay")),
        sends_incomplete_(properties.text("strategy") == kAny),
        by_time_(properties.text("strategy") == kByTime),
        tolerance_(by_time_ ? properties.number("maxTsDelayInMS") * 1e6 : 0) {}

  Need need(int pin) const override { return front(pin) != nullptr ? Need::Sated : Need::Awaited; }

  /// Not before a frame is left over, so that the warning does not depend on timing.
  bool is_spent() const override {
    if (sends_incomplete_ || front(0) != nullptr) return false;
    for (int pin = 1; pin < inputs(); ++pin) {
      if (front(pin) != nullptr) return true;
    }
    return false;
  }

 private:
  bool advance(bool gives_up, StepContext& context) override {
    std::optional<int64_t> earliest;
    bool has_all = true;
    for (int pin = 0; pin < inputs(); ++pin) {
      const Held* held = front(pin);
      if (held != nullptr && !held->has_index()) return pass_first_inputs(pin, context);
      has_all = has_all && held != nullptr;
      if (held != nullptr) earliest = std::min(earliest.value_or(INT64_MAX), key_of(*held));
    }
    if (!earliest || !(has_all || gives_up)) return false;

    std::vector<int> pins;
    for (int pin = 0; pin < inputs(); ++pin) {
      if (front(pin) != nullptr && distance(*earliest, key_of(*front(pin))) <= tolerance_) {
        pins.push_back(pin);
      }
    }
    // Frames that are merely near the earliest may yet match the next ones.
    if (std::ssize(pins) < inputs()) {
      std::erase_if(pins, [&](int pin) { return key_of(*front(pin)) != *earliest; });
    }
    send_set(pins, context);
    return true;
  }

  int64_t key_of(const Held& held) const {
    return by_time_ ? held.info.timestamp_ns : static_cast<int64_t>(held.info.index);
  }

  static double distance(int64_t earlier, int64_t later) {
    return static_cast<double>(static_cast<uint64_t>(later) - static_cast<uint64_t>(earlier));
  }

  /// Bundles carry on the first input's stream, so only its events and its sound go on.
  bool pass_first_inputs(int pin, StepContext& context) {
    Held held = take(pin);
    if (pin != 0) return true;
    if (held.event == EventKind::EndStream) next_index_ = 0;
    std::move(held).send(context);
    return true;
  }

  void send_set(const std::vector<int>& pins, StepContext& context) {
    const FrameInfo first = front(pins[0])->info;
    std::vector<std::pair<int, Frame>> members;
    for (const int pin : pins) {
      if (Held held = take(pin); held.frame) members.emplace_back(pin, std::move(held.frame));
    }
    const bool is_complete = std::ssize(members) == inputs();
    // A frame whose set has left without it would only repeat that index.
    const bool is_late = pins[0] != 0 && first.index < next_index_;
    next_index_ = pins[0] == 0 ? first.index + 1 : std::max(next_index_, first.index + 1);
    if (is_complete || (sends_incomplete_ && !members.empty() && !is_late)) {
      if (!is_complete) context.count_named("incomplete", 1);
      return context.emit(bundle(members));
    }
    if (pins[0] == 0) context.emit_event({EventKind::Gap, first});
    if (members.empty()) return;
    context.count_named("dropped", members.size());
    // Where every input had its say, one sent a gap: a failure that is reported, or a choice.
    if (std::ssize(pins) == inputs()) return;
    // Sources that are interrupted never stop at the same frame.
    if (context.stop_requested()) return;
    if (!std::exchange(has_warned_, true)) warn(first, context);
  }

  Frame bundle(const std::vector<std::pair<int, Frame>>& members) const {
    FrameData bundle = *members[0].second;
    for (const auto& [pin, frame] : std::span(members).subspan(1)) {
      add_to_bundle(bundle, numbered_name("input", pin), *frame);
      if (pin == 1 && !sends_incomplete_ && bundle.payload.kind() == FrameKind::Records &&
          frame->payload.kind() == FrameKind::Image &&
          bundle.attachment(kPictureAttachment) == nullptr) {
        bundle.attach({.name = std::string(kPictureAttachment), .payload = frame->payload});
      }
    }
    return make_frame(std::move(bundle));
  }

  static void warn(const FrameInfo& frame, StepContext& context) {
    context.report(
        {.severity = Severity::Warning,
         .code = "W911",
         .message = fmt::format("frames with no partner are dropped, from {} on; --stats counts "
                                "them",
                                describe(frame)),
         .fix = "Check that the inputs match, or change strategy, maxDelay or maxTsDelayInMS."});
  }

  const bool sends_incomplete_;
  const bool by_time_;
  const double tolerance_;  ///< In the unit of key_of().
  uint64_t next_index_ = 0;
  bool has_warned_ = false;
};

bool has_partners_attached(const Properties& properties) {
  return properties.text("strategy") != kAny && properties.integer("inputs") > 1;
}

void derive(Derivation& derivation) {
  Contract& contract = derivation.contract;
  contract.outputs = contract.inputs;
  if (has_partners_attached(derivation.properties())) contract.notes.set("has_picture", {});
}

/// Where the first input is always the bundle's content, the others are declared as attachments,
/// and so stay in their own memory.
void configure(const Properties& properties, Pins& pins) {
  pins.inputs = numbered(decoded_video_input(), properties.integer("inputs"));
  if (!has_partners_attached(properties)) return;
  std::vector<std::string>& attachments = pins.outputs[0].attachments;
  attachments.emplace_back(kPictureAttachment);
  for (const Pin& input : std::span(pins.inputs).subspan(1)) attachments.push_back(input.name);
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "strategy",
       .type = PropertyType::Choice,
       .default_value = std::string(kAllOrNone),
       .choices = {kAllOrNone, kAny, kByTime},
       .help = "Match by index and drop incomplete sets, match by index and send them too, or "
               "match by time."},
      integer_property("maxDelay", 30, 1, 1000,
                       "How many frames of an input wait for partners that no branch is working "
                       "on, before the oldest set counts as incomplete."),
      {.name = "maxTsDelayInMS",
       .type = PropertyType::Float,
       .default_value = 16.67,
       .min = 0,
       .max = 1000,
       .help = "For MAX_TIMESTAMP_DELAY: how far apart the times in one set may be."},
      pin_count_property("inputs", "input")};
}

const Registration kFramesMuxer([](Registry& registry) {
  registry.add({.name = "FramesMuxer",
                .category = Category::Utility,
                .help = "Bundles one frame of each input. The first input's goes on, with the "
                        "others attached.",
                .tags = routing_tags({"function:mux", "function:sync"}),
                .pins = {numbered(decoded_video_input(), kUsualPinCount), {any_output()}},
                .properties = properties(),
                .configure = configure,
                .derive = derive,
                .create = [](const StepSetup& setup) {
                  return make_stages(std::make_unique<MuxerStep>(setup.properties));
                }});
});

}  // namespace
}  // namespace framelane::flow
