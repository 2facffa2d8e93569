// Builds and runs pipelines of steps that a test writes as lambdas. A frame's content is one
// number, repeated, so that content that is stale, torn or reused is noticed wherever it is read.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "framelane/pipeline.h"
#include "simulated_device.h"

namespace framelane::testing {

using Values = std::vector<uint64_t>;

inline constexpr size_t kSmallPayload = 64;

/// A step. Whatever is left empty does what Step does, except that `process` passes frames on.
struct Script {
  StepTraits traits;
  std::function<bool(StepContext&)> produce;
  std::function<void(Frame&, StepContext&)> process;
  std::function<void(std::span<Frame>, StepContext&)> process_all;  ///< A batch or a zipped set.
  std::function<void(const Event&, StepContext&)> on_event;
  std::function<void(StepContext&)> finish;
  std::function<void(const Properties&)> reconfigure;
  std::function<bool(const Command&, StepContext&)> on_command;
};

struct Module {
  DeviceKind device = DeviceKind::Cpu;
  int outputs = 1;
  PinMemory memory = PinMemory::OfDevice;
  std::vector<std::string> reads;  ///< Attachments.
  std::vector<std::string> adds;
  std::optional<uint64_t> frame_count;
  std::optional<Script> fallback;
  bool shares_graph = false;
  std::function<void(ModuleSchema&)> adjust;  ///< Has the last word on the schema.
};

inline const Module kOnDevice{.device = DeviceKind::Cuda};
inline const Module kAnywhere{.memory = PinMemory::Any};
inline const Module kSink{.outputs = 0};

/// An output pin.
struct Port {
  std::string id;
  int pin = 0;
  std::string name;  ///< Of the pin, for a module of the flow family.
};

class Rig {
 public:
  explicit Rig(uint32_t seed = 1);
  /// Checks that all pooled memory came back.
  ~Rig();

  /// Every module has the Runtime property `gain`.
  Port add(const std::vector<Port>& inputs, const Script& script, const Module& module = {});
  /// A module of the flow family, as the one-line form writes it.
  Port add_flow(const std::vector<Port>& inputs, const std::string& text);
  /// Sends the numbers below `count`, each with that index, to `streams` streams in turn.
  Port count_to(uint64_t count, uint32_t streams = 1, size_t bytes = kSmallPayload);
  /// A sink. The list is complete after run().
  const Values& collect(const Port& input);

  /// Plans the modules added so far, once.
  Pipeline& pipeline();
  /// Ends the process if the run does not end.
  RunReport run();

  SimulatedDevice device;
  RunOptions options;
  GraphSettings settings;
  std::atomic<uint64_t> counted = 0;  ///< Frames that count_to() sources have sent.

 private:
  void connect(const Port& from, const std::string& to, const std::string& to_pin);

  const size_t host_bytes_before_ = host_pool().usage().used_bytes;
  std::optional<Registry> registry_{std::in_place};
  Graph graph_;
  std::vector<std::unique_ptr<Values>> collected_;
  std::optional<Pipeline> pipeline_;
};

Payload host_payload(uint64_t value, size_t bytes = kSmallPayload);
Frame host_frame(const FrameInfo& info, uint64_t value, size_t bytes = kSmallPayload);
/// Of content that the host can read.
uint64_t value_of(const Payload& payload);

using Formula = std::function<uint64_t(const Values&)>;
/// Fills `output` with `formula` of the inputs' values: now on the host, or else in a kernel, which
/// checks that its buffers are still alive.
void compute_into(const Payload& output, const std::vector<Payload>& inputs, const Formula& formula,
                  StepContext& context);
/// The same into new memory, where the first input is.
Payload compute(const std::vector<Payload>& inputs, const Formula& formula, StepContext& context);
/// A step, for either device, that adds `amount`.
Script adding(uint64_t amount, StepTraits traits = {});

/// `count` numbers from `first`.
Values sequence(uint64_t count, uint64_t first = 0);
void wait_until(const std::function<bool()>& condition);
/// Gives other threads a chance to do what they must not.
void linger(int microseconds = 200);
const StepReport& step_report(const RunReport& report, const Port& port);
std::vector<std::string> codes(const RunReport& report);

}  // namespace framelane::testing
