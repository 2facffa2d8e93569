#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "framelane/join_step.h"

namespace framelane::flow {

/// A frame or an event that waits in a join.
struct Held {
  FrameInfo info;
  Frame frame;
  std::optional<EventKind> event;

  bool is_gap() const { return event == EventKind::Gap; }
  /// Whether it stands for one of its stream's frames.
  bool has_index() const { return event ? is_gap() : !info.auxiliary; }
  void send(StepContext& context) && {
    event ? context.emit_event({*event, std::move(info)}) : context.emit(std::move(frame));
  }
};

/// A join that keeps a line of what has come on each input.
class HoldingStep : public JoinStep {
 public:
  HoldingStep(int64_t inputs, int64_t max_delay) : lines_(inputs), max_delay_(max_delay) {}

  void process(Frame frame, StepContext& context) final {
    FrameInfo info = frame->info;
    hold({std::move(info), std::move(frame)}, context);
  }
  void on_event(const Event& event, StepContext& context) final {
    hold({event.info, nullptr, event.kind}, context);
  }
  void finish(StepContext& context) final {
    while (advance(true, context)) {
    }
  }

 protected:
  /// Sends or drops something from the front of the lines, and says whether it did. With
  /// `gives_up` it must, unless they are all empty.
  virtual bool advance(bool gives_up, StepContext& context) = 0;

  int inputs() const { return static_cast<int>(lines_.size()); }
  /// Null if nothing waits on that input.
  const Held* front(int pin) const { return lines_[pin].empty() ? nullptr : &lines_[pin].front(); }
  Held take(int pin) {
    Held held = std::move(lines_[pin].front());
    lines_[pin].pop_front();
    return held;
  }

 private:
  void hold(Held held, StepContext& context) {
    std::deque<Held>& line = lines_[context.input_pin()];
    line.push_back(std::move(held));
    while (advance(line.size() > max_delay_, context)) {
    }
  }

  std::vector<std::deque<Held>> lines_;
  const size_t max_delay_;
};

}  // namespace framelane::flow
