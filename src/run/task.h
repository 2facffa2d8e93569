#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "run/device_work.h"
#include "run/monitor.h"
#include "run/node.h"

namespace framelane::run {

/// What all tasks of a run share.
struct TaskEnvironment {
  Monitor& monitor;
  Device* device;
  StreamPool* streams;
  const std::atomic<bool>& stopping;
  const std::atomic<size_t>& unfinished_with_pins;  ///< Nodes.
};

/// One pass of some items through a node's stages. It is the StepContext of every call it makes,
/// and can be set aside in the middle of one while the device works. One thread uses it at a time.
class Task final : public StepContext {
 public:
  struct Work {
    Items input;
    size_t produce_frames = 0;    ///< For a source: how many frames to ask for.
    uint64_t frames_allowed = 0;  ///< For a source: what is left of the frame limit.
    size_t produce_bytes = 0;     ///< For a source: stop asking at this much content.
    Control control;
  };

  Task(const TaskEnvironment& environment, Node& node, uint64_t ticket, Work work);

  /// Runs until every stage is done (true), or a step waits for the last of `submissions` (false);
  /// call it again once that is done. Throws FatalError.
  bool run();
  /// After run() threw: adds the device work that the broken call left to `submissions`.
  void abandon();

  Node& node;
  const uint64_t ticket;
  std::vector<uint32_t> claimed_streams;
  std::vector<Submission> submissions;
  uint64_t produced = 0;
  bool source_ended = false;
  Items take_output() { return std::move(input_); }

  void emit_on(int pin, Frame frame) override;
  void emit_event(Event event) override;
  void fail(const FrameInfo& frame, Diagnostic diagnostic) override;
  void refuse(Frame frame) override;
  void report(Diagnostic diagnostic) override;
  Payload allocate(Format format, MemoryType memory) override;
  void count(Counter counter, uint64_t amount) override;
  void count_named(std::string_view name, uint64_t amount) override;
  int input_pin() const override { return input_pin_; }
  bool stop_requested() const override;
  Device& device() override;
  DeviceStream& stream() override;
  void launch(ReplayableWork work) override;
  void retain(std::shared_ptr<const void> object) override;
  void resume_when_done(std::function<void(StepContext&)> resume) override;

 private:
  Stage& stage() const { return *node.stages[stage_index_]; }
  bool is_in_shared_graph() const;
  bool is_producing() const { return node.is_source && stage_index_ == 0; }
  bool wants_more_frames() const;
  bool is_for_stage(const Item& item) const;

  bool run_stage();
  void produce();
  void reduce_zipped_set();
  void handle_next_input();
  void handle_event(Item item);
  void handle_frames();
  void drop_unwanted_output();
  void drop_input_after_failure();
  void restart_step();
  template <class Call>
  void call_step(Call&& call);
  void undo_call(const Diagnostic& diagnostic);
  void end_call();
  void report_failures();
  void begin_device_work();
  void flush_launches();
  void end_device_work();
  void account_for_stage();

  const TaskEnvironment& environment_;
  Work work_;
  size_t stage_index_ = 0;
  Items input_;
  size_t cursor_ = 0;
  Items output_;
  bool control_done_ = false;
  size_t produced_bytes_ = 0;
  bool source_paused_ = false;
  uint64_t frames_in_ = 0;
  uint64_t gaps_in_ = 0;
  uint64_t calls_ = 0;
  std::optional<Stopwatch> stopwatch_;

  // The call in progress.
  std::vector<Frame> frames_;
  std::vector<FrameInfo> infos_;
  int input_pin_ = 0;
  size_t output_mark_ = 0;
  std::optional<Item> event_to_pass_;
  Diagnostics failures_;
  DeviceWork device_work_;
  bool uses_device_ = false;
  std::function<void(StepContext&)> continuation_;

  // Launches of stages that share a graph, which wait for the last of them.
  std::vector<ReplayableWork> launches_;
  size_t launch_mark_ = 0;  ///< How many there were before this call.
};

}  // namespace framelane::run
