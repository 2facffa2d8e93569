#include "random_steps.h"

#include <algorithm>
#include <deque>
#include <map>

namespace framelane::testing {
namespace {

uint64_t mix(uint64_t a, uint64_t b) {
  const uint64_t product = (a ^ (b + 0x9e3779b97f4a7c15 + (a << 6))) * 0xbf58476d1ce4e5b9;
  return product ^ (product >> 31);
}

bool picks(int rate, const Habits& habits, uint64_t index) {
  return rate > 0 && mix(habits.salt + rate, index) % rate == 0;
}

uint32_t stream_after(const Habits& habits, uint32_t stream, int pin) {
  const bool merges = habits.inputs > 1 && habits.traits.join == JoinMode::Merge;
  return merges ? stream * habits.inputs + pin : stream;
}

bool leaves_by(const Habits& habits, uint64_t index, int pin) {
  return !habits.routes || static_cast<int>(mix(index / 8, habits.salt) % habits.outputs) == pin;
}

uint64_t result_of(const Habits& habits, const Values& values, uint64_t& history) {
  uint64_t result = habits.accumulates ? history : 0;
  for (const uint64_t value : values) result = mix(result + habits.salt, value);
  if (habits.accumulates) history = result;
  return result;
}

class RandomStep {
 public:
  explicit RandomStep(const Habits& habits) : habits_(habits) {}

  void take(std::span<Frame> frames, StepContext& context) {
    if (habits_.traits.join == JoinMode::Zip) {
      std::vector<Frame> present(frames.begin(), frames.end());
      std::erase(present, nullptr);
      return handle(present, context);
    }
    for (const Frame& frame : frames) handle({frame}, context);
  }

  void flush(StepContext& context) {
    for (auto& [stream, state] : streams_) {
      while (!state.held.empty()) send_oldest(stream, state, context);
    }
  }

 private:
  struct StreamState {
    std::deque<std::vector<Frame>> held;
    uint64_t history = 0;  ///< On a device, only kernels touch it.
  };

  void handle(const std::vector<Frame>& set, StepContext& context) {
    const FrameInfo& info = set[0]->info;
    if (picks(habits_.refuse_rate, habits_, info.index)) return context.refuse(set[0]);
    if (picks(habits_.fail_rate, habits_, info.index)) {
      if (habits_.traits.max_batch == 1) throw Error("E999", "planned");
      return context.fail(info, {.code = "E999"});
    }
    if (picks(habits_.drop_rate, habits_, info.index)) return;
    if (picks(61, habits_, info.index)) linger();
    const uint32_t stream = stream_after(habits_, info.stream, context.input_pin());
    StreamState& state = state_of(stream);
    if (habits_.delay == 0) return send(set, stream, state, context);
    state.held.push_back(set);
    if (state.held.size() > habits_.delay) send_oldest(stream, state, context);
  }

  StreamState& state_of(uint32_t stream) {
    const std::lock_guard lock(mutex_);
    return streams_[stream];
  }

  void send_oldest(uint32_t stream, StreamState& state, StepContext& context) {
    for (const Frame& frame : state.held.front()) context.retain(frame);
    send(state.held.front(), stream, state, context);
    state.held.pop_front();
  }

  void send(const std::vector<Frame>& set, uint32_t stream, StreamState& state,
            StepContext& context) {
    std::vector<Payload> inputs(set.size());
    std::ranges::transform(set, inputs.begin(), &FrameData::payload);
    const auto formula = [this, &state](const Values& values) {
      return result_of(habits_, values, state.history);
    };
    const uint64_t index = set[0]->info.index;
    for (int copy = 0; copy < habits_.copies; ++copy) {
      const Frame frame = make_frame({{stream, index}, compute(inputs, formula, context)});
      for (int pin = 0; pin < habits_.outputs; ++pin) {
        if (leaves_by(habits_, index, pin)) context.emit_on(pin, frame);
      }
    }
  }

  const Habits habits_;
  std::mutex mutex_;
  std::map<uint32_t, StreamState> streams_;
};

/// What one call gets: frames, or a gap.
struct Call {
  Token first;
  Values values;
  int pin = 0;
};

std::vector<Call> merged(const std::vector<Tokens>& inputs) {
  std::vector<Call> calls;
  for (int pin = 0; pin < std::ssize(inputs); ++pin) {
    for (const Token& token : inputs[pin]) calls.push_back({token, {token.value}, pin});
  }
  return calls;
}

std::vector<Call> zipped(std::vector<Tokens> inputs) {
  std::vector<Call> calls;
  while (std::erase(inputs, Tokens{}), !inputs.empty()) {
    uint64_t lowest = UINT64_MAX;
    for (const Tokens& input : inputs) lowest = std::min(lowest, input[0].index);
    Call& call = calls.emplace_back();
    for (Tokens& input : inputs) {
      if (input[0].index != lowest) continue;
      if (call.values.empty() || (input[0].is_gap && !call.first.is_gap)) call.first = input[0];
      call.values.push_back(input[0].value);
      input.erase(input.begin());
    }
  }
  return calls;
}

}  // namespace

Script script_with(const Habits& habits) {
  auto step = std::make_shared<RandomStep>(habits);
  const auto process_all = [step, resumes = habits.resumes](std::span<Frame> frames,
                                                            StepContext& context) {
    if (!resumes) return step->take(frames, context);
    context.resume_when_done([step, kept = std::vector(frames.begin(), frames.end())](
                                 StepContext& resumed) mutable { step->take(kept, resumed); });
  };
  return {.traits = habits.traits,
          .process_all = process_all,
          .finish = [step](StepContext& context) { step->flush(context); }};
}

Expected expected_of(const Habits& habits, const std::vector<Tokens>& inputs) {
  Expected expected{.outputs = std::vector<Tokens>(habits.outputs)};
  std::map<uint32_t, std::deque<Call>> held;
  std::map<uint32_t, uint64_t> history;
  const auto send_oldest = [&](uint32_t stream) {
    const Call& call = held[stream].front();
    for (int copy = 0; copy < habits.copies; ++copy) {
      const Token token{stream, call.first.index, result_of(habits, call.values, history[stream])};
      for (int pin = 0; pin < habits.outputs; ++pin) {
        if (leaves_by(habits, token.index, pin)) expected.outputs[pin].push_back(token);
      }
    }
    held[stream].pop_front();
  };
  for (const Call& call : habits.traits.join == JoinMode::Zip ? zipped(inputs) : merged(inputs)) {
    const Token& first = call.first;
    if (first.is_gap || picks(habits.fail_rate, habits, first.index)) {
      expected.failures += first.is_gap ? 0 : 1;
      for (Tokens& output : expected.outputs)
        output.push_back({first.stream, first.index, 0, true});
    } else if (!picks(habits.drop_rate, habits, first.index)) {
      const uint32_t stream = stream_after(habits, first.stream, call.pin);
      held[stream].push_back(call);
      if (held[stream].size() > habits.delay) send_oldest(stream);
    }
  }
  for (const auto& [stream, calls] : held) {
    while (!calls.empty()) send_oldest(stream);
  }
  return expected;
}

}  // namespace framelane::testing
