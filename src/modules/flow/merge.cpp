// Each branch keeps its frames in order, so the next frame of a stream is at the front of a line.
// Events, and gaps from before the branches, come once on every branch and leave once.

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "core/property_specs.h"
#include "framelane/module.h"
#include "modules/flow/holding_step.h"
#include "modules/flow/pins.h"

namespace framelane::flow {
namespace {

/// Bounds what is remembered of events that only some branches send.
constexpr size_t kMostOverdueEvents = 256;

bool is_same_event(const Held& a, const Held& b) {
  return a.event == b.event && a.info.stream == b.info.stream && a.info.index == b.info.index;
}

class MergeStep final : public HoldingStep {
 public:
  explicit MergeStep(const Properties& properties)
      : HoldingStep(properties.integer("inputs"), properties.integer("maxDelay")),
        overdue_(inputs()) {}

  void set_routes(Routes routes) override { routes_ = std::move(routes); }

  Need need(int pin) const override {
    if (front(pin) != nullptr) return Need::Sated;
    for (int other = 0; other < inputs(); ++other) {
      if (front(other) != nullptr && routes_(pin, front(other)->info.stream)) return Need::Awaited;
    }
    return Need::Open;
  }

 private:
  struct Stream {
    uint64_t next = 0;
    uint64_t given_up_below = 0;  ///< Frames with a lower index come too late.
  };

  bool advance(bool gives_up, StepContext& context) override {
    for (int pin = 0; pin < inputs(); ++pin) {
      if (front(pin) == nullptr) continue;
      if (drop_overdue_event(pin)) return true;
      if (is_due(pin)) return send(pin, context);
    }
    std::optional<int> earliest;
    for (int pin = 0; pin < inputs(); ++pin) {
      if (front(pin) == nullptr || !(gives_up || has_heard_from_all(pin))) continue;
      if (!earliest || rank(pin) < rank(*earliest)) earliest = pin;
    }
    if (!earliest) return false;
    if (const Held& held = *front(*earliest); held.has_index() && !has_heard_from_all(*earliest)) {
      streams_[held.info.stream].given_up_below = held.info.index;
    }
    return send(*earliest, context);
  }

  /// Whether `holds` is true of the front of each other line that may get the stream of `pin`'s.
  template <class Test>
  bool all_rivals(int pin, const Test& holds) const {
    for (int other = 0; other < inputs(); ++other) {
      if (other != pin && routes_(other, front(pin)->info.stream) && !holds(front(other))) {
        return false;
      }
    }
    return true;
  }

  bool has_heard_from_all(int pin) const {
    return all_rivals(pin, [](const Held* rival) { return rival != nullptr; });
  }

  bool is_due(int pin) {
    const Held& held = *front(pin);
    if (held.has_index()) return held.info.index <= streams_[held.info.stream].next;
    return !held.event || all_rivals(pin, [&](const Held* rival) {
      return rival != nullptr && is_same_event(*rival, held);
    });
  }

  /// An event's index is that of the frame which follows it.
  std::tuple<uint64_t, bool> rank(int pin) const {
    return {front(pin)->info.index, front(pin)->has_index()};
  }

  bool send(int pin, StepContext& context) {
    Held held = take(pin);
    if (held.has_index()) {
      Stream& stream = streams_[held.info.stream];
      if (held.is_gap() && held.info.index < stream.next) return true;
      if (held.info.index < stream.given_up_below) return drop_late_frame(held, context);
      stream.next = std::max(stream.next, held.info.index + 1);
    } else if (held.event) {
      drop_copies_of(held, pin);
      if (held.event == EventKind::EndStream) streams_.erase(held.info.stream);
    }
    std::move(held).send(context);
    return true;
  }

  void drop_copies_of(const Held& event, int pin) {
    for (int other = 0; other < inputs(); ++other) {
      if (other == pin || !routes_(other, event.info.stream)) continue;
      if (overdue_[other].size() == kMostOverdueEvents) overdue_[other].pop_front();
      overdue_[other].push_back(event);
      if (front(other) != nullptr) drop_overdue_event(other);
    }
  }

  bool drop_overdue_event(int pin) {
    if (!front(pin)->event) return false;
    const auto copy = std::ranges::find_if(
        overdue_[pin], [&](const Held& sent) { return is_same_event(sent, *front(pin)); });
    if (copy == overdue_[pin].end()) return false;
    overdue_[pin].erase(overdue_[pin].begin(), copy + 1);
    take(pin);
    return true;
  }

  static bool drop_late_frame(const Held& held, StepContext& context) {
    context.count_named("dropped", 1);
    context.report(
        {.severity = Severity::Warning,
         .code = "W911",
         .message = fmt::format("{} is dropped: it came after its turn", describe(held.info)),
         .fix = "Raise maxDelay above the number of frames that its branch holds back."});
    return true;
  }

  Routes routes_;
  std::map<uint32_t, Stream> streams_;
  std::vector<std::deque<Held>> overdue_;  ///< By input: events that left before its copy came.
};

const Registration kMerge([](Registry& registry) {
  registry.add(
      {.name = "Merge",
       .category = Category::Utility,
       .help = "Puts the frames that Split dealt out back in order.",
       .tags = routing_tags({"function:merge", "function:sync"}),
       .pins = {numbered(any_input(), kUsualPinCount), {any_output()}},
       .properties = {pin_count_property("inputs", "input"),
                      integer_property("maxDelay", 30, 1, 10'000,
                                       "How many frames of an input wait for one that no branch "
                                       "is working on, before it is passed over.")},
       .configure =
           [](const Properties& properties, Pins& pins) {
             pins.inputs = numbered(any_input(), properties.integer("inputs"));
           },
       .create =
           [](const StepSetup& setup) {
             return make_stages(std::make_unique<MergeStep>(setup.properties));
           }});
});

}  // namespace
}  // namespace framelane::flow
